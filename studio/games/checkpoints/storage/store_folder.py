"""The store's own folder: its format version, its lock, and files that are replaced whole.

On Windows objects are not flushed, and macOS leaves what is flushed in the drive's own cache. There
a power cut can damage the newest checkpoint; a rewind finds that out before it changes the game.
"""

import contextlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path

import msgspec

from studio.base.errors import StudioError
from studio.base.locks import FOREVER, FileLock

VERSION = 1

_DRAFT = "draft"


class Damaged(Exception):
    """Something in the store is missing, or is not what was written."""


class _Format(msgspec.Struct):
    version: int


def check_version(store: Path) -> bool:
    """Refuse a store of a newer version. False if the store has not been begun."""
    try:
        version = msgspec.json.decode((store / "format.json").read_bytes(), type=_Format).version
    except FileNotFoundError:
        return False
    if version > VERSION:
        raise StudioError(
            "This game’s checkpoints were written by a newer Playpen Studio, "
            "and have been left as they are.",
            "Update Playpen Studio to use them.",
            code="data_too_new",
        )
    return True


@contextlib.contextmanager
def locked(store: Path) -> Iterator[None]:
    """Hold the store's lock, waiting for other threads and processes. A new store is begun."""
    check_version(store)  # Before even the lock file is made.
    with FileLock(store / "lock", FOREVER):
        if not check_version(store):
            replace_file(store / "format.json", msgspec.json.encode(_Format(VERSION)))
        yield


def replace_file(path: Path, data: bytes) -> None:
    """Replace a file in one step. Needs the lock, since the name of the draft is fixed."""
    draft = path.with_name(_DRAFT)
    with draft.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    os.replace(draft, path)
    sync(path.parent)


def remove_half_written(store: Path) -> None:
    """Remove what a kill or a full disk left of a file. Needs the lock."""
    with contextlib.suppress(OSError):
        (store / _DRAFT).unlink()


def sync(path: Path) -> None:
    """Wait until a file, or a folder's list of names, is on the disk."""
    if sys.platform != "win32":  # There, neither a folder nor a read-only file can be flushed.
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
