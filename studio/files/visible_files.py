"""Opens files in a game folder, which is untrusted and may change at any moment.

Invariants:

- What is opened is a regular file in the folder. Links are followed only while they stay inside.
- No name on the way starts with a dot, whether the request or a link supplied it.
- Nothing here waits on a FIFO or a device.

Every refusal is an OSError, so a caller cannot tell a hidden file from a missing one.

On Windows a link that WSL made for itself is not followed, and a name that ordinary programs cannot
use is not served.
"""

import errno
import io
import os
import stat
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePath

from studio.files.names import objection

if sys.platform == "win32":
    from studio.files import windows

MAX_LINKS = 40  # Linux's own limit for one path; it ends loops.

# Windows has no descriptor-relative opens, so there a path is opened and then checked.
WALKS_BY_DESCRIPTOR = os.open in os.supports_dir_fd


def open_file(root: Path, names: Sequence[str]) -> io.FileIO:
    """Opens `root/names` for reading. `root` must already be resolved.

    Raises IsADirectoryError for a folder inside the game, and another OSError for all else.
    """
    with _opened(root, names) as found:
        if isinstance(found, Path) or stat.S_ISDIR(os.fstat(found).st_mode):
            raise IsADirectoryError(errno.EISDIR, "This is a folder")
        return io.FileIO(os.dup(found))


def is_file(root: Path, names: Sequence[str]) -> bool:
    """Whether `open_file` would open it."""
    try:
        open_file(root, names).close()
    except (OSError, UnicodeError):
        return False
    return True


def is_spelt_exactly(root: Path, names: Sequence[str]) -> bool:
    """Whether each name is in its folder letter for letter, which some disks do not ask."""
    try:
        for depth, name in enumerate(names):
            with _opened(root, names[:depth]) as folder:
                if name not in os.listdir(folder):
                    return False
    except OSError:
        return False
    return True


def names_in(root: Path, names: Sequence[str]) -> list[str]:
    """List the folder `root/names`. Raises OSError."""
    with _opened(root, names) as folder:
        return os.listdir(folder)


@contextmanager
def _opened(root: Path, names: Sequence[str]) -> Iterator[int | Path]:
    _check_names(names)
    found = _walk(root, names) if WALKS_BY_DESCRIPTOR else _open_then_check(root, names)
    try:
        yield found
    finally:
        if isinstance(found, int):
            os.close(found)


def _walk(root: Path, names: Sequence[str]) -> int:
    """Opens one name at a time and reads links itself, so the kernel never follows one."""
    if sys.platform == "win32":
        raise NotImplementedError
    flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY
    trail = [os.open(root, flags | os.O_DIRECTORY)]
    ahead = list(names)
    links = 0
    try:
        while ahead:
            name = ahead.pop(0)
            if name == "..":  # Only a link can supply this.
                if len(trail) == 1:
                    raise _refusal("A link leads out of the game")
                os.close(trail.pop())
                continue
            _check_names([name])
            mode = os.stat(name, dir_fd=trail[-1], follow_symlinks=False).st_mode
            if not stat.S_ISLNK(mode):
                _check_kind(mode)
                trail.append(os.open(name, flags, dir_fd=trail[-1]))
                _check_kind(os.fstat(trail[-1]).st_mode)  # It may have been swapped meanwhile.
                continue
            links += 1
            if links > MAX_LINKS:
                raise _refusal("Too many links")
            target = PurePath(os.readlink(name, dir_fd=trail[-1]))
            if target.is_absolute():
                ahead[:0] = [".."] * (len(trail) - 1) + list(_inside(root, target))
            else:
                ahead[:0] = target.parts
        return trail.pop()
    finally:
        for descriptor in trail:
            os.close(descriptor)


def _open_then_check(root: Path, names: Sequence[str]) -> int | Path:
    """Resolves the path, opens it, and confirms that it still is the file that was checked."""
    path = Path(os.path.realpath(root.joinpath(*names), strict=True))
    _check_names(_inside(root, path))
    before = path.lstat()
    _check_kind(before.st_mode)
    if stat.S_ISDIR(before.st_mode):
        return path
    if sys.platform == "win32":  # A paused video must not keep its file from being deleted.
        descriptor = windows.open_to_read(str(path))
    else:
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    if Path(os.path.realpath(path)) != path or not os.path.samestat(before, os.fstat(descriptor)):
        os.close(descriptor)
        raise _refusal("The file changed while it was opened")
    return descriptor


def _inside(root: Path, path: PurePath) -> tuple[str, ...]:
    if not path.is_relative_to(root):
        raise _refusal("A link leads out of the game")
    return path.relative_to(root).parts


def _check_names(names: Iterable[str]) -> None:
    for name in names:
        if not name or name.startswith(".") or "/" in name or "\0" in name or objection(name):
            raise _refusal("This name is not served")


def _check_kind(mode: int) -> None:
    if not (stat.S_ISREG(mode) or stat.S_ISDIR(mode)):
        raise _refusal("This is neither a file nor a folder")


def _refusal(reason: str) -> OSError:
    return PermissionError(errno.EACCES, reason)
