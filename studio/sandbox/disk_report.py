"""Names what a run wrote on a disk that ran low."""

import contextlib
import os
import stat
import time
from collections import Counter
from collections.abc import Iterator

from .launch import Launch
from .linux.launcher.disk_reserve import inode_reserve
from .policy.paths import inside_any, join, parent
from .results import Violation

_SEARCH_SECONDS = 3
_CLOCK_SLACK = 0.02  # A file's times come from a clock that lags a tick behind.
_NAMED = 3
_BLOCK = 4096  # What each file counts for on a disk that lacks inodes.
_NOTABLE_BYTES = 256 << 10


def disk_violations(run: Launch, path: str, since: float, *, stopped: bool) -> list[Violation]:
    """Report on the disk of `path`, for a run that began at the time `since`. Blocks.

    A run that ended by itself is reported only if it is seen to have written there.
    """
    try:
        disk, device = os.statvfs(path), os.stat(path).st_dev
    except OSError:
        return []
    sizes, lacks_inodes = Counter[str](), disk.f_favail < inode_reserve(disk)
    for shown, root in _roots(run):
        for name, size in _written_in(root, device, since - _CLOCK_SLACK):
            sizes[shown + name] += _BLOCK if lacks_inodes else size
    largest = _largest(sizes, {shown for shown, _ in _roots(run)})
    if not (stopped or largest):
        return []
    free = f"{_size(disk.f_bavail * disk.f_frsize)} free"
    if lacks_inodes:
        free = f"room for only {disk.f_favail:,} more files"
    what = "was stopped because it was filling" if stopped else "has nearly filled"
    detail = f"The command {what} the disk, which has {free}."
    if largest:
        names = ", ".join(
            _short(name, run.cwd) + f" ({_size(size)})" * (not lacks_inodes)
            for name, size in largest
        )
        detail += f" It wrote {names}."
    return [Violation("disk", largest[0][0] if largest else path, detail)]


def _roots(run: Launch) -> list[tuple[str, str]]:
    """List the outermost places that a run can write: as it sees each, and as the host does."""
    writable = run.policy.writable
    outermost = [(path, path) for path in writable if not inside_any(parent(path), writable)]
    return outermost + [each for each in run.private.items() if not inside_any(each[1], writable)]


def _written_in(root: str, device: int, since: float) -> Iterator[tuple[str, int]]:
    """Yield each file changed since then, as what follows `root` in its path, with its size."""
    until, waiting = time.monotonic() + _SEARCH_SECONDS, [root]
    while waiting and time.monotonic() < until:
        path = waiting.pop()
        with contextlib.suppress(OSError):
            status = os.lstat(path)
            if status.st_dev != device:
                continue
            if stat.S_ISDIR(status.st_mode):
                names = [join(path, name) for name in os.listdir(path)]
                waiting += sorted(names, key=lambda name: not name.endswith("/node_modules"))
            elif status.st_ctime >= since:
                yield path[len(root) :], status.st_blocks * 512


def _largest(files: Counter[str], roots: set[str]) -> list[tuple[str, int]]:
    """Pick the few largest. Files that are too small to matter count towards their top folder."""
    notable = max(_NOTABLE_BYTES, files.total() // 20)
    grouped = Counter[str]()
    for name, size in files.items():
        if size < notable and name not in roots:
            name = parent(name)
            while name not in roots and parent(name) not in roots:
                name = parent(name)
            name += "/"
        grouped[name] += size
    return [each for each in grouped.most_common(_NAMED) if each[1] >= notable]


def _short(path: str, cwd: str) -> str:
    name = path.removeprefix(f"{cwd}/") or "./"
    name = "".join(each if each.isprintable() else "?" for each in name)
    return f"many files in {name}" if name.endswith("/") else name


def _size(count: int) -> str:
    if count >= 10**9:
        return f"{count / 10**9:.1f} GB"
    return f"{count / 10**6:.0f} MB" if count >= 10**6 else f"{count // 1000} kB"
