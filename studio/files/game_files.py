"""Reads the files that describe a game, hidden ones too, under the `PROJECT` policy.

A link counts only if it ends inside the game. Whatever cannot be read safely counts as missing.
"""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from studio.base.text import decode_text, with_unix_line_ends
from studio.files.folder import Folder, entered
from studio.files.lookup import PROJECT, folder_at, open_file_at

MAX_NAMES = 5000  # Of one folder. More than these are assets, not a project's files.


class Listing(NamedTuple):
    files: list[str]
    folders: list[str]
    """Real folders only. A link to one is among the files."""


def join(*paths: str) -> str:
    return "/".join(filter(None, paths))


def parent(path: str) -> str:
    return path.rpartition("/")[0]


def upwards(path: str) -> Iterator[str]:
    """Yield the folder, and each above it up to the top of the game."""
    yield path
    while path:
        yield (path := parent(path))


def decode(data: bytes) -> str:
    """Decode a game's text file leniently, with Unix line ends."""
    return with_unix_line_ends(decode_text(data))


class GameFiles:
    """One game's files, by relative paths with "/" between their names."""

    def __init__(self, folder: Path) -> None:
        self.top = Path(os.path.realpath(folder))

    def read(self, path: str, limit: int) -> bytes | None:
        """Read at most `limit` bytes of a file. Return None if it counts as missing."""
        try:
            with open_file_at(self.top, path, PROJECT) as file:
                return file.read(limit)
        except (OSError, ValueError):
            return None

    def text(self, path: str, limit: int = 1 << 20) -> str:
        return decode(self.read(path, limit) or b"")

    def has(self, path: str) -> bool:
        return self.read(path, 0) is not None

    def listing(self, path: str) -> Listing:
        """List a folder's first `MAX_NAMES` names, sorted."""
        found = Listing([], [])
        with contextlib.suppress(OSError, ValueError), folder_at(self.top, path, PROJECT) as folder:
            for name, is_folder in sorted(folder.first_entries(MAX_NAMES)):
                (found.folders if is_folder else found.files).append(name)
        return found

    def enter(self, path: str) -> contextlib.AbstractContextManager[Folder]:
        """Open a folder through no link at all, as a write needs. Raises OSError."""
        return entered(self.top, path)
