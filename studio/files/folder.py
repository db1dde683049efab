"""The only way into a game's folder, which is untrusted and may change at any moment.

- A folder is held open and names are looked up in it one at a time, so a link that takes a
  folder's place leads nowhere. On Windows names are looked up by path, and each folder on the way
  is held so that it cannot be moved or replaced meanwhile.
- No link is followed, and nothing but a regular file is read.
- A file is never written in place, so another hard link to it is never changed.

Windows promises less. A file that turns into a link just as it is opened is opened, and then closed
unread. Of a mode, only "read-only" is kept. A file that another program keeps open cannot be
replaced. Any reparse point that stands for another place counts as a link; see `links`.
"""

import contextlib
import errno
import itertools
import os
import stat
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from typing import BinaryIO

from studio.files import links
from studio.files.names import checked, literal

if sys.platform == "win32":
    from studio.files import windows

HOLDS_FOLDERS = os.open in os.supports_dir_fd

_IN_USE_WAITS = (0.02, 0.1, 0.4)  # On Windows a virus scanner holds each new file for a moment.
_ONLY_A_FOLDER = getattr(os, "O_DIRECTORY", 0)
_CAREFULLY = sum(
    getattr(os, flag, 0) for flag in ("O_NOFOLLOW", "O_NONBLOCK", "O_NOCTTY", "O_BINARY")
)


class Folder:
    """An open folder, in which each method acts on one name and follows no link."""

    def __init__(self, descriptor: int | None, path: str) -> None:
        self._descriptor = descriptor
        self._prefix = os.path.join(path, "") if descriptor is None else ""

    @staticmethod
    def open(path: os.PathLike[str]) -> contextlib.AbstractContextManager["Folder"]:
        """Open the folder at a path, whose last name must not be a link."""
        return Folder(None, "")._enter(literal(path))

    def enter(self, name: str) -> contextlib.AbstractContextManager["Folder"]:
        """Open a subfolder until the block ends."""
        return self._enter(self._path(name))

    def _enter(self, path: str) -> contextlib.AbstractContextManager["Folder"]:
        return _HeldFolder(path, self._descriptor) if HOLDS_FOLDERS else _folder_by_path(path)

    def own_status(self) -> os.stat_result:
        return os.stat(self._itself)

    def mode(self) -> int:
        return os.stat(self._itself).st_mode & 0o777

    def set_mode(self, mode: int) -> None:
        """Set the nine permission bits. The others, such as set-group-ID, stay."""
        now = stat.S_IMODE(os.stat(self._itself).st_mode)
        if now & 0o777 != mode:
            os.chmod(self._itself, now & ~0o777 | mode)

    def unlock(self, access: int) -> None:
        """Add permissions, if the folder is ours. If it is not, a later write in it fails."""
        with contextlib.suppress(PermissionError):
            self.set_mode(self.mode() | access)

    def let_owner_read(self, name: str) -> None:
        """Give the owner the right to read a file, or to list a folder. A link is not followed."""
        if (status := self.status(name)) and sys.platform != "win32":
            more = stat.S_IRUSR | (stat.S_IXUSR if stat.S_ISDIR(status.st_mode) else 0)
            mode = stat.S_IMODE(status.st_mode) | more
            try:
                os.chmod(self._path(name), mode, dir_fd=self._descriptor, follow_symlinks=False)
            except (NotImplementedError, ValueError):  # It is a link, or the C library is old.
                raise OSError(errno.ENOTSUP, os.strerror(errno.ENOTSUP)) from None

    def names(self) -> list[str]:
        return os.listdir(self._itself)

    def first_entries(self, limit: int) -> list[tuple[str, bool]]:
        """List up to `limit` names, each with whether it is a folder and not a link to one."""
        with os.scandir(self._itself) as entries:
            return [(each.name, _is_folder(each)) for each in itertools.islice(entries, limit)]

    def names_and_statuses(
        self, names: list[str] | None = None
    ) -> tuple[list[str], list[os.stat_result]]:
        """List the names here, or those of `names` that are here, and the status of each."""
        names = os.listdir(self._itself) if names is None else names
        lstat, descriptor = os.lstat, self._descriptor
        if descriptor is not None:
            try:  # Most of a checkpoint's time goes here.
                return names, [lstat(name, dir_fd=descriptor) for name in names]
            except FileNotFoundError:
                pass
        found = {name: status for name in names if (status := self._status(self._prefix + name))}
        return list(found), list(found.values())

    def ignores_case(self) -> bool:
        """Tell whether the disk ignores letter case, as most do on macOS and Windows.

        It is tested with a name that is here, if one has case.
        """
        names = os.listdir(self._itself)
        for name in names:
            if name.isascii() and (other := name.swapcase()) != name:
                return other not in names and self._status(self._prefix + other) is not None
        return sys.platform != "linux"

    def status(self, name: str) -> os.stat_result | None:
        """Return a name's own status, or None if it is not here."""
        return self._status(self._path(name))

    def open_file(self, name: str) -> BinaryIO:
        """Open a regular file for reading. Anything else is an OSError."""
        return open(self.open_descriptor(name), "rb")

    def open_descriptor(self, name: str) -> int:
        """Open a file as `open_file` does. The caller closes the descriptor."""
        path = self._path(name)
        before = None if HOLDS_FOLDERS else links.as_seen(os.lstat(path))
        if before and stat.S_ISLNK(before.st_mode):
            raise OSError(errno.ELOOP, os.strerror(errno.ELOOP))
        if sys.platform == "win32":
            descriptor = windows.open_to_read(path)
        else:
            descriptor = os.open(path, os.O_RDONLY | _CAREFULLY, dir_fd=self._descriptor)
        now = os.fstat(descriptor)
        if not stat.S_ISREG(now.st_mode) or (before and not os.path.samestat(before, now)):
            os.close(descriptor)
            raise OSError(errno.EINVAL, "Not a regular file")
        return descriptor

    def read_link(self, name: str) -> bytes:
        if sys.platform == "win32":
            return links.read(self._path(name))
        return os.fsencode(os.readlink(self._path(name), dir_fd=self._descriptor))

    def make_file(self, name: str, pieces: Iterable[bytes], mode: int) -> None:
        """Write a new file, which is private until it is whole."""
        path, flags = self._path(name), os.O_WRONLY | os.O_CREAT | os.O_EXCL | _CAREFULLY
        with open(os.open(path, flags, 0o600, dir_fd=self._descriptor), "wb") as file:
            file.writelines(pieces)
            os.chmod(file.fileno() if HOLDS_FOLDERS else path, mode)

    def make_link(self, name: str, target: bytes) -> None:
        if sys.platform == "win32":
            links.make(self._path(name), target)
        else:
            os.symlink(os.fsdecode(target), self._path(name), dir_fd=self._descriptor)

    def make_folder(self, name: str, mode: int) -> None:
        os.mkdir(self._path(name), mode, dir_fd=self._descriptor)

    def rename(self, old: str, new: str) -> None:
        here, paths = self._descriptor, (self._path(old), self._path(new))
        self._displace(new, lambda: os.replace(*paths, src_dir_fd=here, dst_dir_fd=here))

    def remove(self, name: str) -> None:
        """Remove a file or link, if it is there."""
        if self.status(name):
            self._displace(name, lambda: os.unlink(self._path(name), dir_fd=self._descriptor))

    def remove_if_empty(self, name: str) -> bool:
        try:
            self._displace(name, lambda: os.rmdir(self._path(name), dir_fd=self._descriptor))
        except OSError as error:
            if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):
                raise
            return False
        return True

    @property
    def _itself(self) -> int | str:
        return self._prefix if self._descriptor is None else self._descriptor

    def _path(self, name: str) -> str:
        return self._prefix + checked(name)

    def _status(self, path: str) -> os.stat_result | None:
        try:
            return links.as_seen(os.lstat(path, dir_fd=self._descriptor))
        except FileNotFoundError:
            return None

    def _displace(self, name: str, action: Callable[[], None]) -> None:
        """Run an action that deletes or replaces a name.

        Windows refuses that for what is read-only or open in another program, so there the flag is
        lifted and the action is retried.
        """
        if sys.platform != "win32":
            return action()
        path, status = self._path(name), self.status(name)
        locked = status.st_mode if status and not status.st_mode & stat.S_IWRITE else 0
        if locked:
            os.chmod(path, locked | stat.S_IWRITE)
        try:
            for seconds in _IN_USE_WAITS:
                with contextlib.suppress(PermissionError):
                    return action()
                time.sleep(seconds)
            return action()
        except OSError:
            if locked:
                os.chmod(path, locked)
            raise


class _HeldFolder:
    """Holds a folder open for a block. A class, as a checkpoint makes one for every folder."""

    def __init__(self, path: str, parent: int | None) -> None:
        self._path, self._parent = path, parent

    def __enter__(self) -> Folder:
        self._descriptor = os.open(self._path, _ONLY_A_FOLDER | _CAREFULLY, dir_fd=self._parent)
        return Folder(self._descriptor, self._path)

    def __exit__(self, *_: object) -> None:
        os.close(self._descriptor)


@contextlib.contextmanager
def _folder_by_path(path: str) -> Iterator[Folder]:
    with contextlib.ExitStack() as stack:
        if sys.platform == "win32":
            stack.enter_context(windows.held(path))
        if not stat.S_ISDIR(links.as_seen(os.lstat(path)).st_mode):
            raise NotADirectoryError(errno.ENOTDIR, os.strerror(errno.ENOTDIR))
        yield Folder(None, path)


def _is_folder(entry: os.DirEntry[str]) -> bool:
    is_folder = entry.is_dir(follow_symlinks=False)
    if is_folder and sys.platform == "win32":  # It may be a junction.
        return stat.S_ISDIR(links.as_seen(entry.stat(follow_symlinks=False)).st_mode)
    return is_folder


@contextlib.contextmanager
def entered(root: os.PathLike[str], path: str) -> Iterator[Folder]:
    """Open the folder at a relative path with "/" between its names, one name at a time."""
    with contextlib.ExitStack() as stack:
        folder = stack.enter_context(Folder.open(root))
        for name in filter(None, path.split("/")):
            folder = stack.enter_context(folder.enter(name))
        yield folder
