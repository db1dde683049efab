"""Locks between processes, by `flock`. The kernel frees one when its holder dies.

Windows has no `flock`. This module can be imported there, but not called.
"""

import contextlib
import os
import sys
from collections.abc import Iterator
from typing import IO, Any


def lock_file(file: int | IO[Any], *, shared: bool = False, wait: bool = True) -> None:
    """Lock an open file or folder until the last copy of its descriptor is closed.

    Without `wait`, raises BlockingIOError if another holder is in the way.
    """
    if sys.platform == "win32":
        raise NotImplementedError
    import fcntl

    fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if wait else fcntl.LOCK_NB))


def unlock_file(file: int | IO[Any]) -> None:
    """Free a lock at once, even while a child that is starting holds a copy of the descriptor."""
    if sys.platform == "win32":
        raise NotImplementedError
    import fcntl

    fcntl.flock(file, fcntl.LOCK_UN)


def try_lock_file(file: int | IO[Any], *, shared: bool = False) -> bool:
    """Take the lock if that needs no waiting, and say whether it was taken."""
    try:
        lock_file(file, shared=shared, wait=False)
    except BlockingIOError:
        return False
    return True


@contextlib.contextmanager
def locked_folder(folder: str, *, wait: bool = True) -> Iterator[None]:
    """Hold a folder's exclusive lock until the block ends. Raises as `lock_file` does."""
    if sys.platform == "win32":
        raise NotImplementedError
    fd = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        lock_file(fd, wait=wait)
        yield
    finally:
        os.close(fd)
