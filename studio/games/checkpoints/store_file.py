"""Copies one file or link from the game into the store."""

import contextlib
import errno
import os
import stat
from collections.abc import Iterator

from studio.files.folder import Folder
from studio.games.checkpoints import exclusions
from studio.games.checkpoints.objects import Objects
from studio.games.checkpoints.trees import TreeEntry

PIECE_BYTES = 2**19  # Storing a piece holds the interpreter's lock, so a big one stalls the window.

_OUT_OF_RESOURCES = (errno.EMFILE, errno.ENFILE, errno.ENOMEM)  # These say nothing about the file.


class Unsaveable(Exception):
    """A thing in the game is too large, unreadable or special, or has just gone."""


@contextlib.contextmanager
def from_the_game() -> Iterator[None]:
    """Turn a failed read into Unsaveable.

    Wrap only reads in it: a failure to write the store must never pass for an unreadable file.
    """
    try:
        yield
    except OSError as error:
        if error.errno in _OUT_OF_RESOURCES:
            raise
        raise Unsaveable from error


def read_entry(objects: Objects, folder: Folder, name: str, status: os.stat_result) -> TreeEntry:
    """Store a file or a link, and return its entry. Raises Unsaveable."""
    if stat.S_ISLNK(status.st_mode):
        with from_the_game():
            target = folder.read_link(name)
        return TreeEntry("link", 0, (objects.put(target),))
    if not stat.S_ISREG(status.st_mode) or status.st_size > exclusions.MAX_FILE_BYTES:
        raise Unsaveable
    return TreeEntry("file", status.st_mode & 0o777, tuple(map(objects.put, _pieces(folder, name))))


def _pieces(folder: Folder, name: str) -> Iterator[bytes]:
    with from_the_game(), folder.open_file(name) as file:
        while piece := file.read(PIECE_BYTES):
            if file.tell() > exclusions.MAX_FILE_BYTES:  # It is growing.
                raise Unsaveable
            yield piece
