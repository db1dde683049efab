"""Reads a profile from its file as it is now."""

import functools
import re
import time
from pathlib import Path
from typing import Any

import msgspec

from studio.base.config.config_files import ConfigError, read_text, read_toml
from studio.guard.profiles import folders
from studio.guard.profiles.profile import Profile
from studio.guard.profiles.schema import ProfileForm, ProfileMistake, profile_of

_WORDS = ("tools", "approvals", "source")
_SETTLED_SECONDS = 3  # Until then a second edit could get the same time, on a disk such as FAT.


def load_profile(name: str) -> Profile:
    """Load a profile by name. Raises `no_profile`, `bad_profile` and `data_too_new`."""
    path = folders.folder_of(name) / folders.FILE
    try:
        found = path.stat()
    except OSError:
        return read(name)[0]
    if time.time() - max(found.st_mtime, found.st_ctime) < _SETTLED_SECONDS:
        return read(name)[0]
    return _as_of(name, (path, found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns))


@functools.lru_cache(maxsize=32)
def _as_of(name: str, _stamp: object) -> Profile:
    return read(name)[0]


def read(name: str) -> tuple[Profile, ProfileForm, Path]:
    """Read a profile with no cache. Return it, its form, and the file that it came from."""
    key, folder = folders.key_of(name), folders.folder_of(name)
    try:
        path = folders.file_in_force(key, folder)
        form = _form(key, path)
        try:
            return profile_of(key if key in folders.BUILT_IN else folder.name, form), form, path
        except ProfileMistake as mistake:
            raise ConfigError(f"{mistake}{_place(mistake, read_text(path))}") from None
    except (OSError, ConfigError) as error:
        raise folders.unreadable(folder / folders.FILE, error) from None


def _form(key: str, path: Path) -> ProfileForm:
    table = _table(path)
    if not table:  # As it is for a moment while some editors save. The defaults would be wider.
        raise ConfigError("it has no settings in it (at line 1)")
    if key in folders.BUILT_IN and path != folders.shipped_file(key):
        table = _over(_table(folders.shipped_file(key)), table)
    try:
        return msgspec.convert(table, ProfileForm, strict=False)
    except msgspec.ValidationError as error:
        read_toml(path, ProfileForm, folders.VERSION, _WORDS)  # Raises the same, with its line.
        raise ConfigError(str(error)) from None


def _table(path: Path) -> dict[str, Any]:
    return read_toml(path, dict[str, Any], folders.VERSION, _WORDS)


def _over(shipped: Any, own: Any) -> Any:
    """Merge an edited built-in over the shipped one, so what it leaves out stays as shipped."""
    if isinstance(shipped, dict) and isinstance(own, dict):
        return shipped | {key: _over(shipped.get(key), value) for key, value in own.items()}
    return own


def _place(mistake: ProfileMistake, text: str) -> str:
    """Return " (at line N)" for a mistake, or nothing if its key is not in the text."""
    key = re.compile(rf"""(?i)(^|[\[{{,.])\s*["']?{mistake.key}["']?\s*[=\]]""")
    value = re.compile(rf"""(?i)["']\s*{re.escape(mistake.value[:200])}\s*["']""")
    lines = ["" if line.lstrip().startswith("#") else line for line in text.split("\n")]
    start = next((at for at, line in enumerate(lines) if key.search(line)), None)
    if start is None:
        return ""
    later = (at for at in range(start, len(lines)) if mistake.value and value.search(lines[at]))
    return f" (at line {next(later, start) + 1})"
