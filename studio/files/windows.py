"""What Python's own file calls cannot do on Windows. Failures are OSErrors."""

import contextlib
import ctypes
import msvcrt
import os
import sys
from collections.abc import Iterator
from ctypes import wintypes

assert sys.platform == "win32"

_READ, _WRITE, _LIST = 0x80000000, 0x40000000, 0x1
_SHARE_DATA, _SHARE_ALL = 0x3, 0x7  # The second lets others rename and delete, too.
_CREATE_NEW, _OPEN_EXISTING = 1, 3
_THE_THING_ITSELF = 0x00200000 | 0x02000000  # Even if it is a link, or a folder.
_SET_REPARSE_POINT, _GET_REPARSE_POINT = 0x900A4, 0x900A8
_MAX_REPARSE_BYTES = 16 * 1024

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel.CreateFileW.restype = wintypes.HANDLE
_kernel.CreateFileW.argtypes = (
    *(wintypes.LPCWSTR, wintypes.DWORD, wintypes.DWORD, wintypes.LPVOID),
    *(wintypes.DWORD, wintypes.DWORD, wintypes.HANDLE),
)
_kernel.DeviceIoControl.argtypes = (
    *(wintypes.HANDLE, wintypes.DWORD, wintypes.LPVOID, wintypes.DWORD),
    *(wintypes.LPVOID, wintypes.DWORD, wintypes.LPDWORD, wintypes.LPVOID),
)
_kernel.CloseHandle.argtypes = (wintypes.HANDLE,)


def open_to_read(path: str) -> int:
    """Open a binary descriptor that does not keep others from renaming or deleting the file."""
    handle = _open(path, _READ, _SHARE_ALL, _OPEN_EXISTING, 0)
    return msvcrt.open_osfhandle(handle, os.O_RDONLY | os.O_NOINHERIT)


def held(path: str) -> contextlib.AbstractContextManager[int]:
    """Keep anybody from renaming, deleting or replacing this folder until the block ends."""
    return _itself(path, _LIST, _SHARE_DATA, _OPEN_EXISTING)


def read_reparse_point(path: str) -> bytes:
    data, size = ctypes.create_string_buffer(_MAX_REPARSE_BYTES), wintypes.DWORD()
    with _itself(path, 0, _SHARE_ALL, _OPEN_EXISTING) as handle:
        if not _kernel.DeviceIoControl(
            handle, _GET_REPARSE_POINT, None, 0, data, len(data), ctypes.byref(size), None
        ):
            raise ctypes.WinError(ctypes.get_last_error())
    return data.raw[: size.value]


def make_reparse_point(path: str, data: bytes) -> None:
    with _itself(path, _READ | _WRITE, 0, _CREATE_NEW) as handle:
        size = ctypes.byref(wintypes.DWORD())
        if _kernel.DeviceIoControl(
            handle, _SET_REPARSE_POINT, data, len(data), None, 0, size, None
        ):
            return
        error = ctypes.WinError(ctypes.get_last_error())
    os.unlink(path)
    raise error


@contextlib.contextmanager
def _itself(path: str, access: int, share: int, how: int) -> Iterator[int]:
    handle = _open(path, access, share, how, _THE_THING_ITSELF)
    try:
        yield handle
    finally:
        _kernel.CloseHandle(handle)


def _open(path: str, access: int, share: int, how: int, flags: int) -> int:
    if "\0" in path:
        raise ValueError("embedded null character")
    handle: int = _kernel.CreateFileW(path, access, share, None, how, flags, None)
    if handle == wintypes.HANDLE(-1).value:
        raise ctypes.WinError(ctypes.get_last_error())
    return handle
