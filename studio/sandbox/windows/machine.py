"""Every question that only Windows itself can answer."""

import os
import stat
import sys
from pathlib import PureWindowsPath
from string import ascii_uppercase

_REMOVABLE, _FIXED, _RAM_DISK = 2, 3, 6
_RESTART_KEY = r"SOFTWARE\Microsoft\Windows\CurrentVersion\Component Based Servicing\RebootPending"


def system_program(name: str) -> str:
    """Return a program's path in System32. PATH and the working folder could hold a game's."""
    return os.path.join(os.environ.get("SYSTEMROOT", r"C:\Windows"), "System32", name)


def as_windows(path: str) -> PureWindowsPath:
    return PureWindowsPath(path)


def as_native(path: PureWindowsPath) -> str:
    return str(path)


def true_spelling(path: str) -> str:
    """Spell a path with the disk's letter case, no 8.3 names and no mapped drives.

    It stops at a link, as the sandbox must see a link to judge whether it can be trusted.
    """
    drive, rest = os.path.splitdrive(os.path.abspath(path))
    names = [name for name in rest.split(os.sep) if name]
    known = real(drive + os.sep)
    while names and not _is_link_or_missing(step := os.path.join(known, names[0])):
        known = real(step)
        del names[0]
    return os.path.join(known, *names)


def real(path: str) -> str:
    try:
        return os.path.realpath(path)
    except OSError:  # As for a network drive that is not connected.
        return path


def _is_link_or_missing(path: str) -> bool:
    try:
        status = os.lstat(path)
    except OSError:
        return True
    is_junction = getattr(status, "st_reparse_tag", 0) & 0x20000000  # It stands for another name.
    return stat.S_ISLNK(status.st_mode) or bool(is_junction)


def local_drives() -> list[str]:
    letters: list[str] = []
    if sys.platform == "win32":
        import ctypes

        kind_of = ctypes.WinDLL("kernel32").GetDriveTypeW
        local = (_REMOVABLE, _FIXED, _RAM_DISK)
        letters = [letter for letter in ascii_uppercase if kind_of(f"{letter}:\\") in local]
    return letters


def restart_is_pending() -> bool:
    pending = False
    if sys.platform == "win32":
        import contextlib
        import winreg

        with contextlib.suppress(OSError), winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, _RESTART_KEY):
            pending = True
    return pending
