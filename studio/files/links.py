"""Windows' three kinds of link, seen as one: symbolic links, junctions, and those that WSL makes.

A relative target has "/" between its names. Making a symbolic link takes a privilege that most
people lack; a link then comes back as a junction if it can, and else as one that only WSL follows.
"""

import contextlib
import errno
import ntpath
import os
import stat
import struct
import sys

from studio.files.names import ordinary_on_windows

_STANDS_FOR_ANOTHER = 0x20000000  # In a reparse tag. OneDrive's files have tags without it.
_WSL_TAG, _WSL_VERSION = 0xA000001D, 2
_WSL_HEAD = struct.Struct("<IHHI")  # The tag, the length after the first 8 bytes, 0, the version.


def as_seen(status: os.stat_result) -> os.stat_result:
    """Report any of Windows' links as a symbolic link.

    Python takes a junction for a folder, and WSL's link for a file.
    """
    if not getattr(status, "st_reparse_tag", 0) & _STANDS_FOR_ANOTHER:
        return status
    times = {name: getattr(status, name) for name in ("st_atime_ns", "st_mtime_ns", "st_ctime_ns")}
    return os.stat_result((stat.S_IFLNK | 0o777, *status[1:]), times)


def wsl_link(target: bytes) -> bytes:
    """Encode a target as the reparse data of one of WSL's links."""
    return _WSL_HEAD.pack(_WSL_TAG, 4 + len(target), 0, _WSL_VERSION) + target


def wsl_target(data: bytes) -> bytes:
    """Decode the reparse data of one of WSL's links. Raises OSError for any other kind."""
    target = data[_WSL_HEAD.size :]
    if not target or data != wsl_link(target):
        raise OSError(errno.EINVAL, "A kind of link that cannot be read")
    return target


if sys.platform == "win32":
    import _winapi

    from studio.files import windows

    def read(path: str) -> bytes:
        try:
            target = ordinary_on_windows(os.readlink(path))
        except ValueError:
            return wsl_target(windows.read_reparse_point(path))
        return os.fsencode(target if ntpath.isabs(target) else target.replace("\\", "/"))

    def make(path: str, target: bytes) -> None:
        with contextlib.suppress(OSError, UnicodeError):
            text = os.fsdecode(target)
            # The making of a link looks at its target, and must not call on another computer.
            if not text.startswith(("/", "\\")):
                _make_for_windows(path, text.replace("/", "\\"))
                return
        windows.make_reparse_point(path, wsl_link(target))

    def _make_for_windows(path: str, target: str) -> None:
        above = ordinary_on_windows(ntpath.dirname(path))
        is_folder = os.path.isdir(ntpath.join(above, target))
        try:
            os.symlink(target, path, is_folder)
        except OSError:
            if not (is_folder and ntpath.isabs(target)):
                raise
            _winapi.CreateJunction(target, path)
        os.lstat(path)  # Some disks say yes and make nothing.
