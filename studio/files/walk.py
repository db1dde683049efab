"""Walks and reads a folder that is untrusted: no link is followed, and no FIFO is opened."""

import contextlib
import os
import stat
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

from studio.files.folder import Folder, entered
from studio.files.lookup import NO_LINKS, open_file_at
from studio.files.threads import stop_if_canceled

PIECE_BYTES = 2**20
MAX_DEPTH = 100  # Each level holds a descriptor and a few frames of the stack.


class WalkEntry(NamedTuple):
    """A file, link or folder that a walk has found."""

    parent: Folder
    """The folder that holds it, which is open only until the walk goes on."""
    name: str
    path: str
    status: os.stat_result

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.status.st_mode)

    @property
    def is_file(self) -> bool:
        return stat.S_ISREG(self.status.st_mode)

    @property
    def is_link(self) -> bool:
        return stat.S_ISLNK(self.status.st_mode)


def walk(root: Path, skip: Callable[[WalkEntry], bool], start: str = "") -> Iterator[WalkEntry]:
    """Yield everything below `start`, a folder before its contents. Unreadable ones seem empty."""
    with contextlib.suppress(PermissionError), entered(root, start) as folder:
        yield from _walk(folder, f"{start}/" if start else "", skip)


def _walk(folder: Folder, prefix: str, skip: Callable[[WalkEntry], bool]) -> Iterator[WalkEntry]:
    for name, status in sorted(zip(*folder.names_and_statuses(), strict=True)):
        stop_if_canceled()
        found = WalkEntry(folder, name, prefix + name, status)
        if skip(found):
            continue
        yield found
        if found.is_folder and found.path.count("/") < MAX_DEPTH:
            gone_or_closed = (FileNotFoundError, NotADirectoryError, PermissionError)
            with contextlib.suppress(*gone_or_closed), folder.enter(name) as inner:
                yield from _walk(inner, f"{found.path}/", skip)


def open_in(root: Path, path: str) -> BinaryIO:
    """Open a regular file for reading, through no link."""
    return open_file_at(root, path, NO_LINKS)


def pieces_of(file: BinaryIO) -> Iterator[bytes]:
    """Read a file piece by piece, and stop if the work is canceled."""
    while piece := file.read(PIECE_BYTES):
        stop_if_canceled()
        yield piece
