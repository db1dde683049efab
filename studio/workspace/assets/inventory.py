"""The assets that a game holds. No link is followed, and only ordinary files count."""

import contextlib
import os
import re
import stat
from pathlib import Path
from typing import BinaryIO, NamedTuple

from studio.files.folder import Folder
from studio.files.game_files import join, parent
from studio.files.walk import open_in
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
    """A value that differs after each save."""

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
    """Tell whether a file is shown. Hidden ones are not served, and data is mostly the agent's."""
    return not name.startswith(".") and kind_of(name) not in (None, "data")


def _as_people_sort(entry: tuple[str, os.stat_result]) -> tuple[str, str]:
    """Make a sort key by which frame 2 comes before frame 10."""
    return re.sub(r"[0-9]+", lambda number: number[0].zfill(12), entry[0].casefold()), entry[0]


def take_inventory(game: Path) -> Inventory:
    """List the game's assets, without packages, build output or what cannot be read. Blocks."""
    inventory = Inventory({}, [])

    def look_in(folder: Folder, path: str) -> None:
        inventory.folders.append(path)
        for name, status in sorted(
            zip(*folder.names_and_statuses(), strict=True), key=_as_people_sort
        ):
            if inventory.is_cut_short:
                return
            inner = join(path, name)
            if stat.S_ISREG(status.st_mode):
                if is_listed(name) and (kind := kind_of(name)):
                    inventory.assets[inner] = Asset(inner, kind, status.st_size, stamp_of(status))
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
    return inventory


def opened(game: Path, path: str) -> BinaryIO:
    """Open a game's file through no link. Raises OSError."""
    return open_in(Path(os.path.realpath(game)), path)


def read_asset(game: Path, path: str, limit: int = 0) -> tuple[AssetMetadata, bytes]:
    """Read an asset's metadata and its bytes. Blocks.

    The bytes are empty if there are more than `limit`, or if the file cannot be read.
    """
    try:
        with opened(game, path) as file:
            metadata = measure(path, file, runtime_for(game).asset_formats)
            fits = file.seek(0, os.SEEK_END) <= limit
            file.seek(0)
            return metadata, file.read(limit) if fits else b""
    except OSError:
        return AssetMetadata(), b""


def matching(inventory: Inventory, search: str) -> list[Asset]:
    """List the assets that have each word in their path or their kind, in any letter case."""
    found = list(inventory.assets.values())
    for word in search.casefold().split():
        found = [a for a in found if word in a.path.casefold() or word in (a.kind, f"{a.kind}s")]
    return found


def own_folder(game: Path, path: str) -> Path:
    """Return the asset's folder; or the game's, if opening that might run or lead to something."""
    folder = game / parent(path)
    # macOS starts a folder named like "x.app", and Windows follows one named like "x.{…}".
    is_plain = "." not in parent(path) and Path(os.path.realpath(folder)) == folder
    return folder if is_plain else game
