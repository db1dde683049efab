"""Changes to folders that a sandboxed process may be rearranging at the same moment."""

import contextlib
import errno
import os
import stat
import sys
from collections.abc import Iterator

from ..policy.paths import parent, upwards

HAS_PROC = sys.platform == "linux"  # And O_PATH, which opens a folder that cannot be read.


@contextlib.contextmanager
def open_parent(path: str) -> Iterator[tuple[int, str]]:
    """Open a real path's folder through no link. Yields its descriptor and the path's name."""
    folder = parent(path)
    fd = os.open(folder, os.O_PATH | os.O_DIRECTORY) if HAS_PROC else _open_by_steps(folder)
    try:
        if HAS_PROC and os.readlink(f"/proc/self/fd/{fd}") != folder:
            raise OSError(errno.ELOOP, "a folder on the way has become a link", folder)
        yield fd, path.rpartition("/")[2]
    finally:
        os.close(fd)


def _open_by_steps(folder: str) -> int:
    fd = os.open("/", os.O_RDONLY)
    for name in filter(None, folder.split("/")):
        above = fd
        try:
            fd = os.open(name, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=above)
        finally:
            os.close(above)
    return fd


def path_via(parent_fd: int, path: str) -> str:
    """Spell a path by way of its folder's descriptor, for calls that take none.

    Without /proc, the path is returned as it is.
    """
    return f"/proc/self/fd/{parent_fd}/{path.rpartition('/')[2]}" if HAS_PROC else path


def restore_access(path: str) -> bool:
    """Undo a `chmod` that locks the owner out of a path. Says whether anything changed."""
    changed = False
    to_pass = stat.S_IXUSR if HAS_PROC else stat.S_IXUSR | stat.S_IRUSR
    for step in reversed(list(upwards(path))[:-1]):
        needed = stat.S_IRWXU if step in (path, parent(path)) else to_pass
        with contextlib.suppress(OSError), open_parent(step) as (parent_fd, name):
            changed |= _grant(parent_fd, name, needed)
    return changed


def _grant(parent_fd: int, name: str, needed: int) -> bool:
    fd = os.open(name, os.O_PATH | os.O_NOFOLLOW, dir_fd=parent_fd) if HAS_PROC else None
    try:
        status = os.lstat(name, dir_fd=parent_fd) if fd is None else os.fstat(fd)
        locked = stat.S_ISDIR(status.st_mode) and status.st_mode & needed != needed
        if not locked or status.st_uid != os.getuid():
            return False
        mode = stat.S_IMODE(status.st_mode) | needed
        if fd is None:
            os.chmod(name, mode, dir_fd=parent_fd, follow_symlinks=False)
        else:
            os.chmod(f"/proc/self/fd/{fd}", mode)
        return True
    finally:
        if fd is not None:
            os.close(fd)


def remove_tree(path: str) -> None:
    """Delete a folder that a sandboxed process has used, whatever modes it left."""
    for _ in range(2):
        try:
            os.rmdir(path)
        except FileNotFoundError:
            pass
        except OSError:
            import shutil

            with contextlib.suppress(RecursionError):
                shutil.rmtree(path, ignore_errors=True)
        if not os.path.lexists(path):
            return
        unlock_tree(path)


def unlock_tree(path: str) -> None:
    """Give the owner access to every folder in a tree."""
    folders = [path]
    while folders:
        folder = folders.pop()
        with contextlib.suppress(OSError):
            if not os.access(folder, os.R_OK | os.W_OK | os.X_OK):
                restore_access(folder)
            with os.scandir(folder) as entries:
                folders += [each.path for each in entries if each.is_dir(follow_symlinks=False)]
