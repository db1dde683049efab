"""Folders that hold far more than a game. One that is or holds any of them cannot be a game."""

import contextlib
import os
from pathlib import Path, PurePath

_PERSONAL = ("Desktop", "Documents", "Downloads", "Music", "Pictures")
_UNIX = ("/usr/bin", "/usr/lib", "/usr/local/bin", "/etc", "/opt", "/tmp", "/var/tmp")
_MACOS = ("/Applications", "/Library", "/Users/Shared", "/Volumes", "/System/Volumes/Data")
_MACOS_PERSONAL = ("Applications", "Movies", "Library/Mobile Documents/com~apple~CloudDocs")
_WINDOWS_VARIABLES = (
    *("ProgramFiles", "ProgramFiles(x86)", "ProgramData", "PUBLIC", "APPDATA", "LOCALAPPDATA"),
    *("TEMP", "OneDrive", "OneDriveConsumer", "OneDriveCommercial"),
)


def forbidden_roots(platform: str, home: PurePath, near: PurePath) -> list[PurePath]:
    """List this computer's forbidden folders, with the top of the drive that `near` is on."""
    kind = type(home)
    places = [kind(near.anchor), *(home / name for name in _PERSONAL)]
    if platform == "win32":
        places += [home / "Videos", kind(os.environ.get("SYSTEMROOT", "C:/Windows"), "System32")]
        places += map(kind, filter(None, (os.environ.get(v.upper()) for v in _WINDOWS_VARIABLES)))
        return places + [kind(each) for each in _moved_on_windows()]
    places += map(kind, _UNIX)
    if platform != "darwin":
        return [*places, home / "Videos"]
    drive = [kind(*near.parts[:3])] if near.is_relative_to("/Volumes") else []
    return [*places, *map(kind, _MACOS), *(home / name for name in _MACOS_PERSONAL), *drive]


def holds(outer: Path, inner: Path) -> bool:
    """Tell whether one real path is, or holds, another.

    Some disks ignore letter case, so what exists is compared by identity too.
    """
    if inner.is_relative_to(outer):
        return True
    if len(inner.parts) < len(outer.parts):
        return False
    counterpart = Path(*inner.parts[: len(outer.parts)])
    with contextlib.suppress(OSError):
        return str(counterpart).casefold() == str(outer).casefold() and outer.samefile(counterpart)
    return False


def _moved_on_windows() -> list[str]:
    """Find the personal folders, which OneDrive and companies move out of the home folder."""
    import platformdirs

    finders = (
        *(platformdirs.user_desktop_dir, platformdirs.user_documents_dir),
        *(platformdirs.user_downloads_dir, platformdirs.user_pictures_dir),
    )
    found = []
    for find in finders:
        with contextlib.suppress(OSError, ValueError):
            found.append(find())
    return found
