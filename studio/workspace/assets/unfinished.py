"""Notes on changes to assets that are under way, so that one that is cut short can be told of.

A note that cannot be written, as on a full disk, fails nothing.
"""

import contextlib
import os
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import msgspec

from studio.base.config.config_files import write_whole
from studio.base.errors import StudioError
from studio.games.library import Game
from studio.sandbox.host.locations import locations

Doing = Literal["adding", "removing"]


class UnfinishedChange(msgspec.Struct):
    doing: Doing
    sources: list[bytes] = []
    """The paths of what was dropped."""
    checkpoint: str = ""
    inodes: list[tuple[bytes, int | None]] = []
    """Each path that was to change, with the file that it held before."""

    def changed_in(self, game: Game) -> list[str]:
        paths = ((os.fsdecode(path), inode) for path, inode in self.inodes)
        return [path for path, inode in paths if _inode(game.folder / path) != inode]


class ChangeNote:
    """The note of one change. It is on disk from now until `discard`."""

    def __init__(self, game: Game, doing: Doing, sources: Sequence[Path] = ()) -> None:
        self._game, self._file = game, _folder(game) / f"{time.time_ns()}-{os.urandom(3).hex()}"
        self._change = UnfinishedChange(doing, list(map(os.fsencode, sources)))
        self._write()

    def about_to_change(self, paths: Sequence[str], checkpoint: str) -> None:
        self._change.checkpoint = checkpoint
        self._change.inodes = [(os.fsencode(p), _inode(self._game.folder / p)) for p in paths]
        self._write()

    def discard(self) -> None:
        with contextlib.suppress(OSError):
            self._file.unlink()

    def _write(self) -> None:
        with contextlib.suppress(StudioError):
            write_whole(self._file, msgspec.json.encode(self._change))


def take_unfinished(game: Game) -> list[UnfinishedChange]:
    """Return the changes that an earlier window left unfinished, oldest first, and forget them."""
    found = []
    for file in sorted(_folder(game).glob("[0-9]*")):
        with contextlib.suppress(OSError, msgspec.DecodeError):
            data = file.read_bytes()
            file.unlink()
            found.append(msgspec.json.decode(data, type=UnfinishedChange))
    return found


def _folder(game: Game) -> Path:
    return Path(locations().data, "asset-changes", "1", game.id)


def _inode(path: Path) -> int | None:
    try:
        return os.lstat(path).st_ino
    except OSError:
        return None
