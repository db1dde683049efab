"""Changes to folders that a sandboxed process may be rearranging at the same moment."""

import contextlib
import errno
import os
import stat
from collections.abc import Iterator

from ..paths import parent, upwards


@contextlib.contextmanager
def holder_of(path: str) -> Iterator[tuple[int, str]]:
    """A descriptor of the real path's folder, reached through no link, and the name in it."""
    folder = parent(path)
    fd = os.open(folder, os.O_PATH | os.O_DIRECTORY)
    try:
        if os.readlink(f"/proc/self/fd/{fd}") != folder:
            raise OSError(errno.ELOOP, "a folder on the way has become a link", folder)
        yield fd, path.rpartition("/")[2]
    finally:
        os.close(fd)


def regain(path: str) -> bool:
    """Undo a `chmod` that locks the owner out of a path. Says whether anything changed."""
    changed = False
    for step in reversed(list(upwards(path))[:-1]):
        with contextlib.suppress(OSError), holder_of(step) as (holder, name):
            fd = os.open(name, os.O_PATH | os.O_NOFOLLOW, dir_fd=holder)
            try:
                status = os.fstat(fd)
                needed = stat.S_IRWXU if step in (path, parent(path)) else stat.S_IXUSR
                locked = stat.S_ISDIR(status.st_mode) and status.st_mode & needed != needed
                if locked and status.st_uid == os.getuid():
                    os.chmod(f"/proc/self/fd/{fd}", stat.S_IMODE(status.st_mode) | needed)
                    changed = True
            finally:
                os.close(fd)
    return changed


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
    folders = [path]
    while folders:
        folder = folders.pop()
        with contextlib.suppress(OSError):
            if not os.access(folder, os.R_OK | os.W_OK | os.X_OK):
                regain(folder)
            with os.scandir(folder) as entries:
                folders += [each.path for each in entries if each.is_dir(follow_symlinks=False)]
