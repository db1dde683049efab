"""Finds where a game's text files name an asset, and works out those files with another name.

Only the file's own name changes, so every byte around it stays, in any encoding.
"""

import json
import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from studio.base.errors import StudioError
from studio.base.text import encoding_of
from studio.files.game_files import join, parent
from studio.files.walk import WalkEntry, walk
from studio.harness.saved_text import decode_saved
from studio.runtimes.detect import is_generated
from studio.workspace.assets.formats import ending_of, kind_of
from studio.workspace.assets.names import printable

MAX_TEXT_BYTES = 16 << 20
_SCRIPTS = {"js", "mjs", "cjs", "jsx", "ts", "mts", "tsx"}
_EXAMPLES = "kit/README.md"  # Its names are not the game's.
_NEAR = 200  # How much of a line is looked at around a name. A minified line is long.
_FOLDERS = re.compile(r"[\w%@~.:/\\-]*$")
_IN_A_STRING = re.compile(r"""(["'`/\\}]|url\()$""")
_ANY = "\0"
# A part that is put in as the game runs: in a template, or with + between, before or after texts.
_VARIABLE = re.compile(
    r"""\$\{[^{}\n]{0,80}\}|["'`]\s*\+[^"'`\n;]{0,80}\+\s*["'`]|\+\s*["'`]|["'`]\s*\+"""
)
_PATH = re.compile(r"[\w./\0-]+")


class Edit(NamedTuple):
    data: bytes
    mode: int = 0o644


class References(NamedTuple):
    edits: dict[str, Edit]
    """Each file that names an asset, as it is with the new names."""
    doubts: list[str]
    """The places that may mean an asset and cannot be changed, such as "main.js, line 3"."""


def follow_renames(game: Path, renames: Mapping[str, str], served: str | None) -> References:
    """Work out the text files for assets that get new names in their own folders. Blocks.

    `served` is the folder that addresses start from.
    """
    found = References({}, [])
    try:
        paths = [entry.path for entry in _files(game)]
        rivals = {
            old: [p for p in paths if p != old and p.endswith(posixpath.basename(old))]
            for old in renames
        }
        for entry in _files(game):
            if kind_of(entry.name) in (None, "data") or ending_of(entry.name) == "svg":
                _follow_in(entry, renames, rivals, served, found)
    except OSError as error:
        raise StudioError(f"The game’s folder cannot be read: {error.strerror}.") from None
    return found._replace(doubts=list(dict.fromkeys(found.doubts)))


def _files(game: Path) -> Iterator[WalkEntry]:
    def skip(entry: WalkEntry) -> bool:
        is_made = entry.is_folder and is_generated(entry.parent, entry.name, entry.path)
        return is_made or entry.name.startswith(".") or entry.path.endswith(_EXAMPLES)

    return (entry for entry in walk(game, skip) if entry.is_file)


def _follow_in(
    entry: WalkEntry,
    renames: Mapping[str, str],
    rivals: Mapping[str, Sequence[str]],
    served: str | None,
    found: References,
) -> None:
    try:
        with entry.parent.open_file(entry.name) as file:
            data = file.read(MAX_TEXT_BYTES + 1)
    except OSError:
        found.doubts.append(f"{printable(entry.path)}, which cannot be read")
        return
    if (saved := decode_saved(data)) is None:
        if b"\0" not in data[:8192] or encoding_of(data) != "utf-8":  # It begins as text does.
            found.doubts.append(f"{printable(entry.path)}, which cannot be read")
        return
    if len(data) > MAX_TEXT_BYTES:
        found.doubts.append(f"{printable(entry.path)}, which is too large to search")
        return
    text, encoding, mark = saved
    for old, new in renames.items():
        spellings = _spellings(posixpath.basename(old), posixpath.basename(new), encoding)
        text, unsure = _renamed(text, entry.path, old, spellings, rivals[old], served)
        lines = sorted({*unsure, *_lines_that_build(text, old)})
        found.doubts.extend(f"{printable(entry.path)}, line {line}" for line in lines)
    if text != saved.text:
        found.edits[entry.path] = Edit(mark + text.encode(encoding), entry.status.st_mode & 0o777)


def _spellings(old: str, new: str, encoding: str) -> dict[str, str]:
    """Map each way to write the old name to the same way to write the new one."""
    is_legacy = not encoding.startswith("utf")
    in_address = quote(new)
    spellings = {
        quote(old, errors="surrogateescape"): in_address,
        old.replace(" ", "%20"): in_address,
        json.dumps(old)[1:-1]: json.dumps(new)[1:-1],
        old: in_address if is_legacy else new,
    }
    if is_legacy:  # It may be UTF-8 with a stray byte.
        spellings[old.encode(errors="surrogateescape").decode(encoding, "replace")] = in_address
    return spellings


def _renamed(
    text: str,
    file: str,
    old: str,
    spellings: Mapping[str, str],
    rivals: Sequence[str],
    served: str | None,
) -> tuple[str, list[int]]:
    """Return the text with the new name, and the lines where a name may mean one of `rivals`."""
    name, unsure = posixpath.basename(old), []
    longer = [each for each in map(posixpath.basename, rivals) if each != name]
    namesakes = [each for each in rivals if posixpath.basename(each) == name]

    def replace(found: re.Match[str]) -> str:
        lead = text[max(0, found.start() - _NEAR) : found.start()].rpartition("\n")[2]
        folders = _FOLDERS.findall(lead)[0].removeprefix("res://")  # Godot's top of the game.
        is_property = ending_of(file) in _SCRIPTS and not _IN_A_STRING.search(lead)
        is_elsewhere = folders.startswith(("//", "http://", "https://"))
        if is_property or is_elsewhere or (lead + name).endswith(tuple(longer)):
            return found[0]
        meant = _meant(re.sub(r"\\+/?", "/", folders) + name, file, [old, *namesakes], served)
        if old in meant and (meant[1:] or (longer and lead.endswith("}"))):
            unsure.append(text.count("\n", 0, found.start()) + 1)
        elif meant == [old]:
            return spellings[found[0]]
        return found[0]

    if not any(each in text for each in spellings):
        return text, []
    either = "|".join(map(re.escape, spellings))
    return re.sub(rf"(?<![\w.-])(?:{either})(?![\w-]|\.\w)", replace, text), unsure


def _meant(written: str, file: str, paths: list[str], served: str | None) -> list[str]:
    """List those of the files of one name that a path in `file` may mean."""
    starts = (parent(file), served or "", "")
    exact = {posixpath.normpath(join(start, written.lstrip("/"))) for start in starts}
    if (beside := join(parent(file), written)) in paths and kind_of(file) == "data":
        return [beside]  # An atlas or a model names its pictures from its own folder.
    end = "/" + re.sub(r"^([.@~]*/)+", "", written)
    by_end = [each for each in paths if f"/{each}".endswith(end)]
    return ("/" in written and [each for each in paths if each in exact]) or by_end or paths


def _lines_that_build(text: str, path: str) -> Iterator[int]:
    """Yield the lines that put a name together which may be this file's."""
    stem, dot, ending = posixpath.basename(path).rpartition(".")
    for number, line in enumerate(text.split("\n"), 1):
        if dot + ending not in line and stem not in line and f"{parent(path)}/" not in line:
            continue
        for built in _PATH.findall(_VARIABLE.sub(_ANY, line)):
            *folders, name = built.split("/")
            if _ANY in name and _may_build(folders, name, path):
                yield number


def _may_build(folders: list[str], name: str, path: str) -> bool:
    *own_folders, own = path.split("/")
    stem, _, ending = own.rpartition(".")
    if folders and re.fullmatch(r"[\w-]+", folders[-1]) and folders[-1:] != own_folders[-1:]:
        return False
    if not name.strip(_ANY):  # The whole name stands somewhere else, and is changed there.
        return False
    is_a_file = name.endswith(f".{ending}") or name.startswith(f"{stem}.") or bool(folders)
    first, *middle, last = name.split(_ANY)
    at = len(first)
    for part in middle:
        if (at := own.find(part, at)) < 0:
            return False
    return is_a_file and own.startswith(first) and own[at:].endswith(last)
