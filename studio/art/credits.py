"""A game's credits for the art that it took from the library: a text file that people can edit.

A section is a heading, a few fields and the licence's text. All other text is kept as it is.
"""

import re
from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct

from studio.base.errors import StudioError
from studio.base.paths import ART_CREDITS
from studio.base.text import decode_text, with_unix_line_ends
from studio.files.game_files import GameFiles

_MAX_BYTES = 4 << 20
_INTRODUCTION = "Art in this game, and the terms that it is used under. (Format 1)\n"
_HEADING = re.compile(r"(?m)^(?=== .+ ==[ \t]*$)")
_FILES = re.compile(r"(?mi)^Files:(.*)$")


class Credit(Struct, frozen=True):
    title: str
    author: str = ""
    licence: str = ""
    source: str = ""
    terms: str = ""
    """The licence's text, where it has to go with the art."""
    files: tuple[str, ...] = ()
    """The paths in the game, when it is read from one."""


def read_credits(game: Path) -> list[Credit]:
    """List a game's credits, without their terms. Blocks. The text is untrusted."""
    return [_parsed(section) for section in _HEADING.split(_read(game)[1])[1:]]


def with_credits(game: Path, used: Mapping[str, Credit]) -> tuple[str, bytes]:
    """Return the credits file's name, and its content once these paths are credited. Blocks."""
    name, text = _read(game)
    introduction, *sections = _HEADING.split(text or _INTRODUCTION)
    credits = {credit.title: credit for credit in used.values()}
    titles = {_parsed(section).title for section in sections}
    sections += [_section(credit) for title, credit in credits.items() if title not in titles]
    kept = [introduction]
    for section in sections:
        before = _parsed(section)
        files = [path for path in before.files if path not in used]
        files += [path for path, credit in used.items() if credit.title == before.title]
        if files or not before.files:  # Or all of its art has been replaced.
            line = f"Files: {', '.join(files)}"
            found = _FILES.search(section)
            kept.append(section.replace(found[0], line, 1) if found else section)
    whole = "\n\n".join(part.rstrip("\n") for part in kept).lstrip("\n") + "\n"
    return name, whole.encode(errors="surrogateescape")


def _read(game: Path) -> tuple[str, str]:
    files = GameFiles(game)
    names = (each for each in files.listing("").files if each.upper() == ART_CREDITS.upper())
    name = next(names, ART_CREDITS)
    if len(data := files.read(name, _MAX_BYTES + 1) or b"") > _MAX_BYTES:
        why = f"The game’s art credits, {name}, are over {_MAX_BYTES >> 20} MB and cannot be read."
        raise StudioError(why, "Shorten that file, and try again.")
    try:
        return name, with_unix_line_ends(decode_text(data, "surrogateescape"))
    except UnicodeDecodeError:
        why = f"The game’s art credits, {name}, are damaged."
        raise StudioError(why, "Open that file in a text editor, and save it as UTF-8.") from None


def _parsed(section: str) -> Credit:
    def field(name: str) -> str:
        found = re.search(rf"(?mi)^{name}:(.*)$", section)
        return found[1].strip() if found else ""

    title = section.partition("\n")[0].strip()[2:-2].strip()
    files = tuple(filter(None, map(str.strip, field("Files").split(","))))
    return Credit(title, field("By"), field("Licen[cs]e"), field("Source"), files=files)


def _section(credit: Credit) -> str:
    fields = {"By": credit.author, "Licence": credit.licence, "Source": credit.source}
    lines = [f"== {credit.title} ==", *(f"{name}: {text}" for name, text in fields.items() if text)]
    # Indented, no line of a licence can pass for a heading or a field.
    terms = (f"    {line}".rstrip() for line in credit.terms.splitlines())
    return "\n".join([*lines, "Files:", "", *terms])
