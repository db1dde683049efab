"""The only way into a game's folder, which is untrusted and may change at any moment.

- A folder is held open and names are looked up in it one at a time, so a link that takes a
  folder's place leads nowhere. Windows cannot do that; there each step is checked as it is taken.
- No link is followed, and nothing but a regular file is read.
- A file is never written in place, so another hard link to it is never changed.
"""

import contextlib
import errno
import os
import stat
import sys
from collections.abc import Iterable, Iterator
from typing import BinaryIO

HOLDS_FOLDERS = os.open in os.supports_dir_fd

_STANDS_FOR_ANOTHER = 0x20000000  # In a Windows reparse tag: a junction or a link.
_ONLY_A_FOLDER = getattr(os, "O_DIRECTORY", 0)
_CAREFULLY = sum(
    getattr(os, flag, 0) for flag in ("O_NOFOLLOW", "O_NONBLOCK", "O_NOCTTY", "O_BINARY")
)


class Folder:
    def __init__(self, descriptor: int | None, path: str) -> None:
        self._descriptor = descriptor
        self._prefix = os.path.join(path, "") if descriptor is None else ""

    @staticmethod
    def open(path: os.PathLike[str]) -> contextlib.AbstractContextManager["Folder"]:
        return Folder(None, "").enter(os.fspath(path))

    @contextlib.contextmanager
    def enter(self, name: str) -> Iterator["Folder"]:
        path = self._prefix + name
        if not HOLDS_FOLDERS:
            status = os.lstat(path)
            is_junction = getattr(status, "st_reparse_tag", 0) & _STANDS_FOR_ANOTHER
            if not stat.S_ISDIR(status.st_mode) or is_junction:
                raise NotADirectoryError(errno.ENOTDIR, os.strerror(errno.ENOTDIR))
            yield Folder(None, path)
            return
        descriptor = os.open(path, _ONLY_A_FOLDER | _CAREFULLY, dir_fd=self._descriptor)
        try:
            yield Folder(descriptor, path)
        finally:
            os.close(descriptor)

    def mode(self) -> int:
        return os.stat(self._itself).st_mode & 0o777

    def set_mode(self, mode: int) -> None:
        """The bits beyond the nine permissions, such as set-group-ID, stay."""
        now = stat.S_IMODE(os.stat(self._itself).st_mode)
        if now & 0o777 != mode:
            os.chmod(self._itself, now & ~0o777 | mode)

    def unlock(self, access: int) -> None:
        """Add permissions, if it is ours. If not, a write in it will say so."""
        with contextlib.suppress(PermissionError):
            self.set_mode(self.mode() | access)

    def survey(self) -> tuple[list[str], list[os.stat_result]]:
        """The names here, and the status of each."""
        names = os.listdir(self._itself)
        lstat, descriptor = os.lstat, self._descriptor
        if descriptor is not None:
            with contextlib.suppress(FileNotFoundError):  # Most of a checkpoint's time goes here.
                return names, [lstat(name, dir_fd=descriptor) for name in names]
        found = {name: status for name in names if (status := self.status(name))}
        return list(found), list(found.values())

    def status(self, name: str) -> os.stat_result | None:
        try:
            return os.lstat(self._prefix + name, dir_fd=self._descriptor)
        except FileNotFoundError:
            return None

    def open_file(self, name: str) -> BinaryIO:
        if not HOLDS_FOLDERS and os.path.islink(self._prefix + name):
            raise OSError(errno.ELOOP, os.strerror(errno.ELOOP))
        descriptor = os.open(self._prefix + name, os.O_RDONLY | _CAREFULLY, dir_fd=self._descriptor)
        if not stat.S_ISREG(os.fstat(descriptor).st_mode):
            os.close(descriptor)
            raise OSError(errno.EINVAL, "Not a regular file")
        return open(descriptor, "rb")

    def read_link(self, name: str) -> bytes:
        return os.fsencode(os.readlink(self._prefix + name, dir_fd=self._descriptor))

    def make_file(self, name: str, pieces: Iterable[bytes], mode: int) -> None:
        """It is private until it is whole."""
        path, flags = self._prefix + name, os.O_WRONLY | os.O_CREAT | os.O_EXCL | _CAREFULLY
        with open(os.open(path, flags, 0o600, dir_fd=self._descriptor), "wb") as file:
            file.writelines(pieces)
            os.chmod(file.fileno() if HOLDS_FOLDERS else path, mode)

    def make_link(self, name: str, target: bytes) -> None:
        os.symlink(os.fsdecode(target), self._prefix + name, dir_fd=self._descriptor)

    def make_folder(self, name: str, mode: int) -> None:
        os.mkdir(self._prefix + name, mode, dir_fd=self._descriptor)

    def rename(self, old: str, new: str) -> None:
        self._allow_removal(new)
        here = self._descriptor
        os.replace(self._prefix + old, self._prefix + new, src_dir_fd=here, dst_dir_fd=here)

    def remove(self, name: str) -> None:
        """A file or link, if it is there."""
        if self.status(name):
            self._allow_removal(name)
            os.unlink(self._prefix + name, dir_fd=self._descriptor)

    def remove_if_empty(self, name: str) -> bool:
        try:
            os.rmdir(self._prefix + name, dir_fd=self._descriptor)
        except OSError as error:
            if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):
                raise
            return False
        return True

    @property
    def _itself(self) -> int | str:
        return self._prefix if self._descriptor is None else self._descriptor

    def _allow_removal(self, name: str) -> None:
        """Windows will not delete or replace a read-only file."""
        if sys.platform == "win32":
            status = self.status(name)
            if status and stat.S_ISREG(status.st_mode):
                os.chmod(self._prefix + name, 0o666)
