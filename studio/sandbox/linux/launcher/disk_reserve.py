"""Decides when a run must stop so that its disks keep some free space, and room for more files.

Below the reserve a run may still write a little, or nothing could be mended or deleted there.
A run that writes nothing is never stopped for what another program writes. The kernel does not say
who makes files, so they count as a run's if it has made about as many writes. Empty files show no
author: for them every run is stopped, once half of the reserved inodes have gone.
"""

import os
import time

_SMALL_DISK_SHARE = 4  # At most a quarter of a disk is reserved.
_ALLOWED_SHARE = 16  # Below the reserve, a run may use a sixteenth of what is left,
_ALWAYS_ALLOWED = 256 << 10  # and at least this.
_FASTEST_WRITE = 4 << 30  # Bytes a second, into the page cache.
_RESERVE_INODES, _INODES_ALWAYS_ALLOWED = 1 << 14, 64
_FASTEST_FILES = 500_000  # New ones a second, on a tmpfs.
_BLOCK = 4096
_MIN_PAUSE_SECONDS = 0.01
_MARK_SECONDS = 1.0
# Less than this can fill between two looks on a busy computer, so some is set aside beforehand.
_FILLS_UNSEEN, _MAX_SET_ASIDE = 256 << 20, 16 << 20

TYPE_CHECKING = False  # `typing` is slow to import.
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    Count = Callable[[], int | None]


def inode_reserve(disk: "os.statvfs_result") -> int:
    """Count the inodes to keep free. It is 0 on a disk that counts none, such as Btrfs."""
    return min(_RESERVE_INODES, disk.f_files // _SMALL_DISK_SHARE)


class DiskReserve:
    """Watches the disks of the paths that one run can write. Call `close` when it has ended."""

    def __init__(self, paths: "Iterable[str]", reserve_mib: int) -> None:
        disks: dict[int, _Disk] = {}
        for path in paths:
            try:
                if (device := os.stat(path).st_dev) not in disks:
                    disks[device] = _Disk(path, int(reserve_mib * 2**20))
            except OSError:
                continue
        self._disks = list(disks.values())

    @property
    def pause(self) -> float:
        """The seconds until the next look, in which no writer can use up a reserve."""
        return max(_MIN_PAUSE_SECONDS, min((disk.pause for disk in self._disks), default=1))

    def endangered(
        self, written: "Count" = lambda: None, writes: "Count" = lambda: None
    ) -> str | None:
        """Return a path on the disk whose reserve the run is using up, if there is one.

        `written` counts the bytes that the run has written so far, and `writes` the calls. Where
        they give None, all that a disk has lost is taken for the run's.
        """
        low = (disk.path for disk in self._disks if disk.is_endangered(written, writes))
        return next(low, None)

    def close(self) -> None:
        for disk in self._disks:
            disk.close()


class _Disk:
    def __init__(self, path: str, reserve: int) -> None:
        status = os.statvfs(path)
        self.path, self.free = path, status.f_bavail * status.f_frsize
        self.reserve = min(reserve, status.f_blocks * status.f_frsize // _SMALL_DISK_SHARE)
        # The free space and the run's writes, at a recent moment when all was well.
        self._free_then, self._written_then, self._then = self.free, 0, time.monotonic()
        self._inodes = self._inodes_then = status.f_favail
        self._inode_reserve, self._writes_then = inode_reserve(status), 0
        self._spare: int | None = None
        self._spare_bytes = 0
        if (margin := min(self.free, self.reserve)) < _FILLS_UNSEEN:
            self._set_aside(min(margin // 2, _MAX_SET_ASIDE))

    @property
    def pause(self) -> float:
        pause = (self.free - self.reserve // 2) / _FASTEST_WRITE
        if not self._inode_reserve:
            return pause
        return min(pause, (self._inodes - self._inode_reserve // 2) / _FASTEST_FILES)

    def is_endangered(self, written: "Count", writes: "Count") -> bool:
        try:
            status = os.statvfs(self.path)
        except OSError:
            return False
        self.free, now = status.f_bavail * status.f_frsize + self._spare_bytes, time.monotonic()
        self._inodes, new_files = status.f_favail, self._inodes_then - status.f_favail
        lacks_inodes = self._inodes < min(self._inode_reserve, self._inodes_then)
        if not lacks_inodes and self.free >= min(self.reserve, self._free_then):
            if now - self._then >= _MARK_SECONDS:
                self._free_then, self._written_then, self._then = self.free, written() or 0, now
                self._inodes_then, self._writes_then = self._inodes, writes() or 0
            return False
        allowed = max(_ALWAYS_ALLOWED, self.free // _ALLOWED_SHARE)
        lacks_space = self.free < self.reserve and self._free_then - self.free > allowed
        if lacks_space and ((so_far := written()) is None or so_far - self._written_then > allowed):
            return True
        if lacks_inodes and new_files > max(_INODES_ALWAYS_ALLOWED, self._inodes // _ALLOWED_SHARE):
            return self._inodes < self._inode_reserve // 2 or self._has_made(new_files, writes)
        # The least file takes a block, which the count of bytes does not show on every disk.
        return lacks_space and new_files * _BLOCK > allowed and self._has_made(new_files, writes)

    def _has_made(self, new_files: int, writes: "Count") -> bool:
        """Say whether the new files can be the run's. If not, they are not counted again."""
        so_far = writes()
        if so_far is None or 2 * (so_far - self._writes_then) >= new_files:
            return True
        self._inodes_then, self._writes_then = self._inodes, so_far
        return False

    def close(self) -> None:
        if self._spare is not None:
            os.close(self._spare)
            self._spare = None

    def _set_aside(self, size: int) -> None:
        """Hold space in a file with no name, which the kernel frees even after a crash."""
        try:
            self._spare = os.open(self.path, os.O_TMPFILE | os.O_WRONLY, 0o600)
            os.posix_fallocate(self._spare, 0, size)
            self._spare_bytes = size
        except (OSError, AttributeError):  # Not every file system has such files, nor has macOS.
            self.close()
