"""Turns a game's names into this computer's paths, without letting Windows read more into them.

Windows takes a backslash for a separator, a colon for a drive or a hidden stream and "aux.js" for
a device, and it drops a last dot or space. A process in WSL can make names of the last two kinds.
"""

import errno
import ntpath
import os
import re
import sys

WINDOWS_RULES = sys.platform == "win32"

_NEVER = re.compile(r'[\x00-\x1f<>:"/\\|?*]')
_DEVICE = re.compile(r"(?:con|conin\$|conout\$|prn|aux|nul|(?:com|lpt)[0-9¹²³]) *(?:\..*)?", re.I)
_LITERAL = "\\\\?\\"


def windows_objection(name: str) -> str | None:
    """Say why ordinary Windows programs cannot use this name, as the end of a sentence."""
    if mark := _NEVER.search(name):
        return f"cannot hold {mark[0]!r}"
    if name.endswith((".", " ")):
        return "cannot end in a dot or a space"
    return f"cannot be {name!r}, which means a device" if _DEVICE.fullmatch(name) else None


def objection(name: str) -> str | None:
    """Return `windows_objection` on Windows, and None on other systems."""
    return windows_objection(name) if WINDOWS_RULES else None


def checked(name: str) -> str:
    """Return the name if it can mean only one thing in a `literal` folder. Raises OSError."""
    if WINDOWS_RULES and (_NEVER.search(name) or name in (".", "..")):
        raise OSError(errno.EINVAL, "Windows does not allow this name", name)
    return name


def literal(path: os.PathLike[str] | str) -> str:
    """Spell a path so that every name below it is taken as it is, and no length is too long."""
    return literal_on_windows(os.path.abspath(path)) if sys.platform == "win32" else os.fspath(path)


def literal_on_windows(full: str) -> str:
    if full.startswith(_LITERAL):
        return full
    return f"{_LITERAL}UNC{full[1:]}" if full.startswith("\\\\") else _LITERAL + full


def ordinary_on_windows(path: str) -> str:
    """Undo `literal_on_windows`."""
    if path.startswith(f"{_LITERAL}UNC\\"):
        return "\\" + path.removeprefix(f"{_LITERAL}UNC")
    return path.removeprefix(_LITERAL) if ntpath.isabs(path[4:]) else path


def below(root: os.PathLike[str], path: str) -> str:
    """Join a relative path with "/" between its names to a `literal` root. Raises OSError."""
    return os.path.join(literal(root), *map(checked, filter(None, path.split("/"))))


def is_plain(path: str) -> bool:
    """Tell whether a game's path can be joined to a folder and reach no drive, host or device."""
    if not WINDOWS_RULES:
        return True
    names = [name for name in path.split("/") if name not in (".", "..")]
    return not path.startswith("/") and not any(map(windows_objection, names))
