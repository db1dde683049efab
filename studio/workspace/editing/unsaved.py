"""Keeps text that is not saved yet outside the game, so that a kill does not lose it."""

import contextlib
import hashlib
from pathlib import Path
from typing import Literal

import msgspec

from studio.base.config.config_files import write_whole
from studio.base.paths import data_folder


class UnsavedEdit(msgspec.Struct, frozen=True):
    path: str
    base: bytes
    """The file as it was when the text was last in step with it."""
    text: str


class UnsavedStore:
    """The unsaved texts of one game in one editor. Every call blocks."""

    def __init__(self, game_id: str, editor: Literal["files", "levels"]) -> None:
        self._parts = ("unsaved", "1", game_id, editor)

    def paths(self) -> list[str]:
        """List the files that have unsaved text, the latest edit first."""
        kept = []
        for file in data_folder(*self._parts).glob("*.msgpack"):
            with contextlib.suppress(OSError):
                kept += [(file.stat().st_mtime, each.path) for each in [_read(file)] if each]
        return [path for _, path in sorted(kept, reverse=True)]

    def load(self, path: str) -> UnsavedEdit | None:
        return _read(self._file(path))

    def keep(self, unsaved: UnsavedEdit) -> None:
        """Store a file's unsaved text. Raises StudioError."""
        write_whole(self._file(unsaved.path), msgspec.msgpack.encode(unsaved))

    def forget(self, path: str) -> None:
        with contextlib.suppress(OSError):
            self._file(path).unlink()

    def _file(self, path: str) -> Path:
        return data_folder(*self._parts) / f"{hashlib.sha256(path.encode()).hexdigest()}.msgpack"


def _read(file: Path) -> UnsavedEdit | None:
    try:
        return msgspec.msgpack.decode(file.read_bytes(), type=UnsavedEdit)
    except (OSError, ValueError, msgspec.DecodeError):
        return None
