"""Exclusive locks on files, between threads and processes alike.

- The system frees a lock when its holder ends, even by a kill, so none is ever stale.
- A lock file is never read, written or removed: whatever file is at the path will do.
- A lock also excludes version 0.1.0, which holds some of these files as SQLite transactions and
  may still be running after an upgrade. So it covers the bytes that SQLite locks.
"""

import contextlib
import errno
import math
import os
import sys
import time
from pathlib import Path
from typing import BinaryIO, Self

FOREVER = math.inf

_POLL_SECONDS = 0.01
_LOCKED_BYTES = 0x40000200  # From the start to the end of SQLite's lock bytes.


class FileLock:
    """A lock that is held from its creation until `release`, or the end of a `with` block."""

    def __init__(self, path: Path, wait_seconds: float = 0) -> None:
        """Take the lock. Raises OSError: BlockingIOError if it is still held after the wait."""
        with contextlib.ExitStack() as undo:
            self._file = undo.enter_context(open(path, "ab", buffering=0, opener=_open_private))
            _take(self._file, wait_seconds)
            undo.pop_all()

    def release(self) -> None:
        """Free the lock. Any thread may do so, and more than once."""
        if not self._file.closed:
            # Closing alone is not prompt on Windows, or while a child is between fork and exec.
            with self._file, contextlib.suppress(OSError):
                _unlock(self._file.fileno())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()


def _take(file: BinaryIO, wait_seconds: float) -> None:
    """Lock a file that is open for writing. Raises BlockingIOError if the wait runs out."""
    deadline = time.monotonic() + wait_seconds
    while not _lock(file.fileno(), may_block=wait_seconds == FOREVER):
        if time.monotonic() >= deadline:
            raise BlockingIOError(errno.EAGAIN, "Another process holds the lock")
        time.sleep(_POLL_SECONDS)


def _open_private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


if sys.platform == "win32":
    import msvcrt

    def _lock(descriptor: int, *, may_block: bool) -> bool:
        """Try to take the lock. The blocking mode is no use: it looks only once a second."""
        os.lseek(descriptor, 0, os.SEEK_SET)
        try:
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, _LOCKED_BYTES)
        except PermissionError:
            return False
        return True

    def _unlock(descriptor: int) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_UNLCK, _LOCKED_BYTES)

else:
    import fcntl
    import struct

    from studio.sandbox.host import file_lock

    _F_OFD_SETLK = 37  # Not every build of Python names it.

    def _set_byte_lock(descriptor: int, kind: int) -> None:
        """Set a byte-range lock as well, where `flock` does not conflict with those by itself."""
        if sys.platform == "linux":
            request = struct.pack("hhqqi4x", kind, os.SEEK_SET, 0, _LOCKED_BYTES, 0)
            fcntl.fcntl(descriptor, _F_OFD_SETLK, request)

    def _lock(descriptor: int, *, may_block: bool) -> bool:
        try:
            file_lock.lock_file(descriptor, wait=may_block)
            _set_byte_lock(descriptor, fcntl.F_WRLCK)
        except BlockingIOError:
            file_lock.unlock_file(descriptor)
            return False
        return True

    def _unlock(descriptor: int) -> None:
        _set_byte_lock(descriptor, fcntl.F_UNLCK)
        file_lock.unlock_file(descriptor)
