"""The assets that a game holds. No link is followed, and only ordinary files count."""

import contextlib
import os
import re
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

from studio.files.folder import Folder
from studio.files.game_files import GameFiles, join, parent
from studio.runtimes.assets import AssetKind
from studio.runtimes.detect import is_generated, runtime_for
from studio.workspace.assets.formats import kind_of
from studio.workspace.assets.metadata import AssetMetadata, measure

MAX_ASSETS, MAX_FOLDERS = 20_000, 2000  # Each folder takes one of the system's watches.
_MAX_DEPTH = 20

Stamp = tuple[int, int, int]


class Asset(NamedTuple):
    path: str
    kind: AssetKind
    size: int
    stamp: Stamp
    """Differs after each save."""

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]


class Inventory(NamedTuple):
    assets: dict[str, Asset]
    folders: list[str]

    @property
    def is_cut_short(self) -> bool:
        return len(self.assets) >= MAX_ASSETS or len(self.folders) >= MAX_FOLDERS


def stamp_of(status: os.stat_result) -> Stamp:
    return status.st_size, status.st_mtime_ns, status.st_ino


def is_listed(name: str) -> bool:
    """Hidden files are not served, and data files are mostly the agent's own."""
    return not name.startswith(".") and kind_of(name) not in (None, "data")


def _as_people_sort(entry: tuple[str, os.stat_result]) -> tuple[str, str]:
    """Frame 2 comes before frame 10."""
    return re.sub(r"[0-9]+", lambda number: number[0].zfill(12), entry[0].casefold()), entry[0]


def take_stock(game: Path) -> Inventory:
    """Blocks. Packages and build output are left out, as is whatever cannot be read."""
    stock = Inventory({}, [])

    def look_in(folder: Folder, path: str) -> None:
        stock.folders.append(path)
        for name, status in sorted(zip(*folder.survey(), strict=True), key=_as_people_sort):
            if stock.is_cut_short:
                return
            inner = join(path, name)
            if stat.S_ISREG(status.st_mode):
                if is_listed(name) and (kind := kind_of(name)):
                    stock.assets[inner] = Asset(inner, kind, status.st_size, stamp_of(status))
            elif (
                stat.S_ISDIR(status.st_mode)
                and not name.startswith(".")
                and inner.count("/") < _MAX_DEPTH
                and not is_generated(folder, name, inner)
            ):
                with contextlib.suppress(OSError), folder.enter(name) as below:
                    look_in(below, inner)

    with contextlib.suppress(OSError), Folder.open(game) as top:
        look_in(top, "")
    return stock


@contextlib.contextmanager
def opened(game: Path, path: str) -> Iterator[BinaryIO]:
    """Raises OSError."""
    with (
        GameFiles(game).enter(parent(path)) as folder,
        folder.open_file(path.rpartition("/")[2]) as file,
    ):
        yield file


def read_asset(game: Path, path: str, limit: int = 0) -> tuple[AssetMetadata, bytes]:
    """Blocks. The bytes are empty if there are more than `limit`, or if it cannot be read."""
    try:
        with opened(game, path) as file:
            facts = measure(path, file, runtime_for(game).asset_formats)
            fits = file.seek(0, os.SEEK_END) <= limit
            file.seek(0)
            return facts, file.read(limit) if fits else b""
    except OSError:
        return AssetMetadata(), b""


def matching(stock: Inventory, search: str) -> list[Asset]:
    """Those with each word in their path or their kind, in any letter case."""
    found = list(stock.assets.values())
    for word in search.casefold().split():
        found = [a for a in found if word in a.path.casefold() or word in (a.kind, f"{a.kind}s")]
    return found


def own_folder(game: Path, path: str) -> Path:
    """The asset's folder; or the game's, if opening that one might run or lead to something."""
    folder = game / parent(path)
    # macOS starts a folder named like "x.app", and Windows follows one named like "x.{…}".
    is_plain = "." not in parent(path) and Path(os.path.realpath(folder)) == folder
    return folder if is_plain else game
