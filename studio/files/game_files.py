"""Reads the files that describe a game, hidden ones too.

A link counts only if it ends inside the game. Whatever cannot be read safely counts as missing.
"""

import codecs
import contextlib
import itertools
import os
import stat
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from studio.files import links
from studio.files.folder import Folder, entered
from studio.files.names import is_plain

MAX_NAMES = 5000  # Of one folder. More than these are assets, not a project's files.

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


class Listing(NamedTuple):
    files: list[str]
    folders: list[str]
    """Without links to folders."""


def join(*paths: str) -> str:
    return "/".join(filter(None, paths))


def parent(path: str) -> str:
    return path.rpartition("/")[0]


def upwards(path: str) -> Iterator[str]:
    """The folder, and each above it up to the top of the game."""
    yield path
    while path:
        yield (path := parent(path))


def decode(data: bytes) -> str:
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), "utf-8-sig")
    return data.decode(encoding, "replace").replace("\r\n", "\n").replace("\r", "\n")


class GameFiles:
    def __init__(self, folder: Path) -> None:
        self.top = Path(os.path.realpath(folder))

    def read(self, path: str, limit: int) -> bytes | None:
        """At most `limit` bytes."""
        try:
            *above, name = self._resolve(path)
            with self.enter("/".join(above)) as folder, folder.open_file(name) as file:
                return file.read(limit)
        except (OSError, ValueError):
            return None

    def text(self, path: str, limit: int = 1 << 20) -> str:
        return decode(self.read(path, limit) or b"")

    def has(self, path: str) -> bool:
        return self.read(path, 0) is not None

    def listing(self, path: str) -> Listing:
        found = Listing([], [])
        with (
            contextlib.suppress(OSError, ValueError),
            os.scandir(self.top.joinpath(*self._resolve(path))) as entries,
        ):
            for entry in itertools.islice(entries, MAX_NAMES):
                is_folder = entry.is_dir(follow_symlinks=False)
                if is_folder and sys.platform == "win32":
                    status = links.as_seen(entry.stat(follow_symlinks=False))
                    is_folder = stat.S_ISDIR(status.st_mode)
                (found.folders if is_folder else found.files).append(entry.name)
        return Listing(sorted(found.files), sorted(found.folders))

    def enter(self, path: str) -> contextlib.AbstractContextManager[Folder]:
        """Follows no link at all."""
        return entered(self.top, path)

    def _resolve(self, path: str) -> tuple[str, ...]:
        """Raises ValueError for a place outside the game."""
        if not is_plain(path):
            raise ValueError(path)
        return Path(os.path.realpath(self.top / path)).relative_to(self.top).parts
