"""Names that every system takes, and that a game can load by their address."""

import contextlib
import itertools
import locale
import re
import unicodedata
from collections.abc import Iterator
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
    "gbk": "zh chinese",
    "cp866": "ru uk be bg russian ukrainian",
    "cp852": "pl cs sk hu polish czech slovak hungarian",
}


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


def name_in_zip(entry: "ZipInfo") -> str:
    """Decode an entry's name. A zip need not say how its names are encoded, and most do not.

    A general detector will not do: on so few bytes it misreads common names such as "niño.png".
    """
    name = entry.orig_filename
    if entry.flag_bits & _IS_UTF8:
        return name
    raw = name.encode("cp437")
    language = re.split(r"[_ -]", (locale.getlocale()[0] or "").lower())[0]
    local = [page for page, languages in _CODE_PAGES.items() if language in languages.split()]
    for encoding in ("utf-8", *local):
        with contextlib.suppress(UnicodeDecodeError):
            return raw.decode(encoding)
    for encoding, pattern in (("cp932", "[ぁ-ヿ]{2}"), ("cp866", "[а-я]{4}")):
        with contextlib.suppress(UnicodeDecodeError):
            if re.search(pattern, text := raw.decode(encoding)):
                return text
    return name


def _safe_letter(letter: str) -> str:
    """Return a letter's safe form, or NUL if it has to go."""
    bare = unicodedata.normalize("NFD", letter)[0]
    if bare.isascii():
        return bare if bare.isalnum() or bare in "._-" else "\0"
    return letter if unicodedata.category(letter)[0] in "LMN" else "\0"
