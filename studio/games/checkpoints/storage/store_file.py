"""Reads one file or link of the game, as the pieces that the store holds."""

import contextlib
import errno
import os
import stat
from collections.abc import Callable, Iterator
from typing import NoReturn

from studio.files.folder import Folder
from studio.games.checkpoints.exclusions import Cause
from studio.games.checkpoints.storage.trees import TreeEntry

PIECE_BYTES = 2**19  # A change to part of a large file stores only the pieces that differ.

_OUT_OF_RESOURCES = (errno.EMFILE, errno.ENFILE, errno.ENOMEM)  # These say nothing about the file.


class Unsaveable(Exception):
    """A thing in the game cannot be saved, or has just gone."""

    def __init__(self, cause: Cause) -> None:
        self.cause: Cause = cause


@contextlib.contextmanager
def from_the_game() -> Iterator[None]:
    """Turn a failed read into Unsaveable.

    Wrap only reads in it: a failure to write the store must never pass for an unreadable file.
    """
    try:
        yield
    except OSError as error:
        raise_unreadable(error)


def raise_unreadable(error: OSError) -> NoReturn:
    if error.errno in _OUT_OF_RESOURCES:
        raise error
    raise Unsaveable("unreadable") from error


def read_entry(
    folder: Folder, name: str, status: os.stat_result, put: Callable[[bytes], str], limit: int
) -> TreeEntry:
    """Give each piece of a file or link to `put`, and return its entry. Raises Unsaveable."""
    if stat.S_ISLNK(status.st_mode):
        with from_the_game():
            target = folder.read_link(name)
        return TreeEntry("link", 0, (put(target),))
    if not stat.S_ISREG(status.st_mode):
        raise Unsaveable("special")
    if status.st_size > limit:
        raise Unsaveable("large")
    return TreeEntry("file", status.st_mode & 0o777, tuple(map(put, _pieces(folder, name, limit))))


def _pieces(folder: Folder, name: str, limit: int) -> Iterator[bytes]:
    with from_the_game(), folder.open_file(name) as file:
        while piece := file.read(PIECE_BYTES):
            if file.tell() > limit:  # It is growing.
                raise Unsaveable("large")
            yield piece
