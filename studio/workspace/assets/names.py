"""Names that every system takes, and that a game can load by their address."""

import itertools
import locale
import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from studio.files.names import windows_objection

if TYPE_CHECKING:
    from zipfile import ZipInfo

_NAME_BYTES = 100
_IS_UTF8 = 0x800
# What Windows writes into a zip, by the computer's language.
_CODE_PAGES = {
    "cp932": "ja japanese",
    "cp949": "ko korean",
    "gb18030": "zh chinese",
    "cp866": "ru uk be bg russian ukrainian",
    "cp852": "pl cs sk hu polish czech slovak hungarian",
}
_USUAL_CODE_PAGES = ("cp437", "cp932", "cp866")


def web_safe(name: str, *, is_file: bool = False) -> str:
    """Make a name safe for any disk and for an address.

    Letter case stays, as an atlas or a model names its pictures by it.
    """
    stem, _, ending = name.rpartition(".") if is_file else (name, "", "")
    stem = "".join(map(_safe_letter, unicodedata.normalize("NFKC", stem[:1000])))
    stem = re.sub(r"-*\0[-\0]*", "-", stem)
    stem = stem.encode()[:_NAME_BYTES].decode(errors="ignore").strip(".-") or "file"
    if windows_objection(stem):
        stem = f"file-{stem}"
    return f"{stem}.{ending}" if is_file else stem


def numbered(name: str) -> Iterator[str]:
    """Yield the name, and then name-2, name-3…"""
    stem, _, ending = name.rpartition(".")
    yield name
    for number in itertools.count(2):
        yield f"{stem}-{number}.{ending}"


def printable(text: str) -> str:
    """Make an untrusted name short and safe to show."""
    return "".join(letter if letter.isprintable() else "?" for letter in text[-200:])


def names_in_zip(entries: Sequence["ZipInfo"]) -> list[str]:
    """Decode the entries' names. A zip need not say how they are encoded, and most do not."""
    import chardet

    raw = {e: e.orig_filename.encode("cp437") for e in entries if not e.flag_bits & _IS_UTF8}
    # The English names beside them would outweigh the few that tell.
    words = (word for name in raw.values() for word in re.split(rb"[/.]", name))
    sample = b" %s " % b" ".join(word for word in words if not word.isascii())
    language = re.split(r"[_ -]", (locale.getlocale()[0] or "").lower())[0]
    local = [page for page, languages in _CODE_PAGES.items() if language in languages.split()]
    pages = ["utf-8", *(local or _USUAL_CODE_PAGES)]
    found = chardet.detect(
        sample, include_encodings=pages, no_match_encoding=None, compat_names=False
    )
    encoding = found["encoding"] or "cp437"
    return [raw[e].decode(encoding, "replace") if e in raw else e.orig_filename for e in entries]


def _safe_letter(letter: str) -> str:
    """Return a letter's safe form, or NUL if it has to go."""
    bare = unicodedata.normalize("NFD", letter)[0]
    if bare.isascii():
        return bare if bare.isalnum() or bare in "._-" else "\0"
    return letter if unicodedata.category(letter)[0] in "LMN" else "\0"
