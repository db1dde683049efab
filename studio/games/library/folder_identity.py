"""Tells a folder from another that later has its path, without writing into either.

A mark stays the same when a folder is renamed or moved on its disk, and no copy has it. An inode
number alone will not do: ext4 hands a deleted folder's number to the next one.
"""

import contextlib
import functools
import os
import struct
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

UNKNOWN = ""
"""The mark of a folder whose disk tells nothing that lasts."""

_VAGUE = "born "  # Only the time at which it was made, which another folder may share.
_MOST_LOOKED_AT = 5000


def mark_of(folder: Path) -> str | None:
    """Return a folder's mark, or None if no folder is there. A link is not one."""
    try:
        status = os.lstat(folder)
        if os.path.islink(folder) or not os.path.isdir(folder):
            return None
    except OSError:
        return None
    if sys.platform == "linux":
        born, generation = _born(folder), _generation(folder)
        if generation is not None:
            return f"{status.st_ino} {born} {generation}"
        if born and _kind_of_disk(folder) in (_OVERLAY, _TMPFS):
            return f"{status.st_ino} {born}"
        return f"{_VAGUE}{born}" if born else UNKNOWN  # FAT and shares renumber when mounted.
    made = getattr(status, "st_birthtime", status.st_ctime if sys.platform == "win32" else 0)
    return f"{status.st_ino} {int(made)}" if status.st_ino and made else UNKNOWN


def first_mark_of(folder: Path) -> str:
    """Return the mark to record for a folder that is being opened."""
    if sys.platform == "linux" and _kind_of_disk(folder) == _OVERLAY:
        # In a container, an image's folder is born again at its first change. So that is now.
        with contextlib.suppress(OSError):
            os.chmod(folder, os.stat(folder).st_mode)
    return mark_of(folder) or UNKNOWN


def is_certain(mark: str) -> bool:
    """Tell whether a mark sets its folder apart from every other, wherever that is."""
    return mark[:1].isdigit()


def find_marked(marks: Collection[str], beside: Iterable[Path], root: Path) -> dict[str, Path]:
    """Find the folders with these marks in each of `beside`, in `root`, and one level below it."""
    inodes = {int(mark.split()[0]) for mark in marks if is_certain(mark)}
    found: dict[str, Path] = {}
    if inodes:
        places = dict.fromkeys([*beside, root, *map(Path, _folders_in(root))])
        entries = (entry for place in places for entry in _folders_in(place))
        for entry in islice(entries, _MOST_LOOKED_AT):
            with contextlib.suppress(OSError):
                if entry.inode() in inodes and (mark := mark_of(Path(entry))) and mark in marks:
                    found[mark] = Path(entry)
    return found


def _folders_in(place: Path) -> Iterator[os.DirEntry[str]]:
    """Yield a place's folders, except hidden ones such as a wastebasket."""
    with contextlib.suppress(OSError), os.scandir(place) as entries:
        for entry in islice(entries, _MOST_LOOKED_AT):
            if not entry.name.startswith(".") and entry.is_dir(follow_symlinks=False):
                yield entry


if sys.platform == "linux":
    _AT_FDCWD, _STATX_BTIME, _BTIME_AT, _STATX_SIZE = -100, 0x800, 80, 256
    _FS_IOC_GETVERSION = 0x80007601 | struct.calcsize("l") << 16
    _OVERLAY, _TMPFS, _STATFS_SIZE = 0x794C7630, 0x01021994, 256

    @functools.cache
    def _of_libc(name: str) -> Callable[..., Any] | None:
        import ctypes

        return getattr(ctypes.CDLL(None), name, None)

    def _kind_of_disk(folder: Path) -> int:
        import ctypes

        call, answer = _of_libc("statfs"), ctypes.create_string_buffer(_STATFS_SIZE)
        if call is None or call(os.fsencode(folder), answer):
            return 0
        return int(struct.unpack_from("l", answer)[0])

    def _born(folder: Path) -> int:
        """Return the creation time in nanoseconds, or 0. Python's `stat` lacks it on Linux."""
        import ctypes

        call, answer = _of_libc("statx"), ctypes.create_string_buffer(_STATX_SIZE)
        if call is None or call(_AT_FDCWD, os.fsencode(folder), 0, _STATX_BTIME, answer):
            return 0
        seconds, nanoseconds = struct.unpack_from("qI", answer, _BTIME_AT)
        is_given = struct.unpack_from("I", answer)[0] & _STATX_BTIME
        return int(seconds * 10**9 + nanoseconds) if is_given else 0

    def _generation(folder: Path) -> int | None:
        import fcntl

        with contextlib.suppress(OSError):
            descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
            try:
                answer = fcntl.ioctl(descriptor, _FS_IOC_GETVERSION, bytes(8))
                return int(struct.unpack_from("I", answer)[0])
            finally:
                os.close(descriptor)
        return None
