"""Finds each profile's folder, and keeps the built-in profiles' files up to date.

- A name is matched against the folders that exist. It is never joined to a path.
- A file that the studio wrote begins with a fingerprint of the rest. While the two agree, nobody
  has edited it. There is no second record, so two processes cannot leave the pair half written.
"""

import contextlib
import functools
import hashlib
import os
import re
import unicodedata
from pathlib import Path

from studio.base.config.config_files import ConfigError, read_text, write_whole
from studio.base.errors import StudioError
from studio.base.paths import config_file
from studio.base.resources import resource

VERSION = 1
DEFAULT = "default"
BUILT_IN = (DEFAULT, "careful", "read-only", "hermetic")
FILE = "profile.toml"

_STAMP = "# Playpen Studio keeps this file up to date until you edit it."


def profile_names() -> list[str]:
    """List the profiles, built-ins first."""
    for name in BUILT_IN:
        with contextlib.suppress(
            StudioError, OSError, ConfigError
        ):  # Loading it says what is wrong.
            file_in_force(name, folder_of(name))
    own = {key_of(folder.name): folder.name for folder in folders() if _has_file(folder)}
    return [*BUILT_IN, *(own[key] for key in sorted(own) if key not in BUILT_IN)]


def key_of(name: str) -> str:
    """Return a key that is the same for every spelling of a name."""
    return unicodedata.normalize("NFC", name.strip().casefold())


def folders() -> list[Path]:
    root = config_file("profiles")
    try:
        return [root / name for name in sorted(os.listdir(root)) if not name.startswith(".")]
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise unreadable(root, error) from None


def folder_of(name: str) -> Path:
    """Find a profile's folder. A built-in's may not exist. Raises `no_profile`, `bad_profile`."""
    key = key_of(name)
    found = [folder for folder in folders() if key_of(folder.name) == key]
    if len(found) > 1:
        raise StudioError(
            f"{found[0]} and {found[1]} differ only in letter case, so either could be meant.",
            "Rename or remove one of them.",
            code="bad_profile",
        )
    if key in BUILT_IN:
        return found[0] if found else config_file("profiles") / key
    if found and _has_file(found[0]):
        return found[0]
    raise StudioError(
        f"There is no profile called {name[:80]!r}.",
        f"The profiles are: {', '.join(profile_names())}.",
        code="no_profile",
    )


def file_in_force(key: str, folder: Path) -> Path:
    """Return the person's file, or the shipped one while theirs is unedited.

    An unedited copy is brought up to date. Raises OSError and ConfigError.
    """
    path = folder / FILE
    if key not in BUILT_IN:
        return path
    text = read_text(path) if is_there(path) else None
    if text is not None and not _is_upgradable(text):
        return path
    if text != _stamped(shipped_text(key)):
        with contextlib.suppress(StudioError):  # The copy is only there to be edited.
            write_shipped(key, folder)
    return shipped_file(key)


def write_shipped(key: str, folder: Path) -> None:
    write(folder / FILE, _stamped(shipped_text(key)))


def write(path: Path, text: str) -> None:
    write_whole(path, text.encode())


def shipped_file(key: str) -> Path:
    return resource("profiles", f"{key}.toml")


@functools.cache
def shipped_text(key: str) -> str:
    return read_text(shipped_file(key))


def unstamped(text: str) -> str:
    """Remove the fingerprint line from a file's text."""
    return text.partition("\n")[2] if text.startswith(_STAMP) else text


def is_there(path: Path) -> bool:
    """Whether a path exists.

    A broken link counts, as what it led to may have been stricter. Raises OSError.
    """
    try:
        path.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return path.parent.is_symlink() and not path.parent.exists()
    return True


def unreadable(path: Path, error: OSError | ConfigError) -> StudioError:
    why = error.strerror if isinstance(error, OSError) else error
    return StudioError(
        f"{path} cannot be used: {why}.", "Correct it and try again.", code="bad_profile"
    )


def _has_file(folder: Path) -> bool:
    try:
        return is_there(folder / FILE)
    except OSError:
        return True


def _stamped(body: str) -> str:
    return f"{_STAMP} ({hashlib.sha256(body.strip().encode()).hexdigest()[:16]})\n{body}"


def _is_upgradable(text: str) -> bool:
    version = re.search(r"(?m)^version = (\d{1,9})$", text)
    return text == _stamped(unstamped(text)) and not (version and int(version[1]) > VERSION)
