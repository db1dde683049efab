"""A pack of art on disk: one file, with a line of JSON and then the bytes of every item."""

import functools
import re
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec
from msgspec import Struct

from studio.art.credits import Credit
from studio.art.words import searchable
from studio.base.errors import StudioError
from studio.base.paths import data_folder
from studio.base.resources import resource
from studio.base.temp_files import draft_in

ItemKind = Literal["picture", "icon", "font", "sound"]
"""An icon is an SVG in one colour, which is chosen when it is used."""

BUILT_IN = ("noto", "flat", "icon", "pixel", "font")
"""The library's own packs. Of equal matches, an earlier pack's comes first."""
COLOUR = r"#[0-9a-fA-F]{3,8}|[a-zA-Z]{3,20}"


class Item(Struct, frozen=True, array_like=True, gc=False):
    name: str
    kind: ItemKind
    ending: str
    name_words: str
    other_words: str
    credit: int
    """An index into the pack's credits."""
    start: int
    size: int


class Header(Struct):
    title: str
    credits: list[Credit]
    items: list[Item]
    version: Literal[1] = 1


class Pack(NamedTuple):
    name: str
    header: Header
    file: Path
    data_start: int


class Art(NamedTuple):
    """One item of one pack."""

    pack: Pack
    item: Item

    @property
    def id(self) -> str:
        return f"{self.pack.name}/{self.item.name}"

    @property
    def credit(self) -> Credit:
        return self.pack.header.credits[self.item.credit]

    def read(self, colour: str = "") -> bytes:
        """Read its bytes. An icon takes the `colour`, or white. Blocks, and raises StudioError."""
        try:
            with self.pack.file.open("rb") as file:
                file.seek(self.pack.data_start + self.item.start)
                data = file.read(self.item.size)
        except OSError as error:
            raise StudioError(
                f"{self.id} could not be read from the art library: {error.strerror}.",
                "Its pack may have been removed. Search the library again.",
            ) from None
        if colour and not re.fullmatch(COLOUR, colour):
            raise StudioError(f"{colour!r} is not a colour.", "Give one such as #ffcc00 or gold.")
        if self.item.kind == "icon":
            return data.replace(b"currentColor", (colour or "#fff").encode())
        return data


class NewItem(NamedTuple):
    name: str
    kind: ItemKind
    ending: str
    data: bytes
    credit: Credit
    keywords: str = ""


def packs_folder() -> Path:
    return data_folder("art", "1")


def load_packs() -> list[Pack]:
    """List the creator's packs and then the library's. A damaged one counts as missing. Blocks."""
    files = [*resource("art").glob("*.pack"), *packs_folder().glob("*.pack")]
    packs = {pack.name: pack for pack in map(_load, files) if pack}
    own = sorted(packs.keys() - BUILT_IN)
    return [packs[name] for name in (*own, *BUILT_IN) if name in packs]


def has_library(packs: Iterable[Pack]) -> bool:
    return {pack.name for pack in packs}.issuperset(BUILT_IN)


def write_pack(file: Path, title: str, items: Iterable[NewItem]) -> int:
    """Write a pack, whole or not at all, and count its items. Blocks, and raises OSError."""
    credits: dict[Credit, int] = {}
    listed: list[Item] = []
    with tempfile.TemporaryFile(dir=file.parent) as data, draft_in(file.parent) as draft:
        for new in items:
            words = searchable(new.name), searchable(new.keywords, new.kind)
            credit = credits.setdefault(new.credit, len(credits))
            place = data.tell(), data.write(new.data)
            listed.append(Item(new.name, new.kind, new.ending, *words, credit, *place))
        with draft.open("wb") as whole:
            whole.write(msgspec.json.encode(Header(title, list(credits), listed)) + b"\n")
            data.seek(0)
            shutil.copyfileobj(data, whole)
        draft.replace(file)
    return len(listed)


def _load(file: Path) -> Pack | None:
    try:
        status = file.stat()
        return _read(file, status.st_size, status.st_mtime_ns)
    except (OSError, ValueError, msgspec.DecodeError):
        return None


@functools.lru_cache(maxsize=128)
def _read(file: Path, size: int, _modified: int) -> Pack | None:
    with file.open("rb") as opened:
        line = opened.readline()
    header = msgspec.json.decode(line, type=Header)
    is_whole = len(line) + sum(item.size for item in header.items) == size
    return Pack(file.stem, header, file, len(line)) if is_whole else None
