"""The list of files that the creator sees before publishing.

Invariant: `read` gives the bytes that a file had when it was listed, or raises.
"""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from studio.base.errors import StudioError
from studio.base.sizes import size_words
from studio.files.threads import stop_if_canceled
from studio.guard.wording import visible
from studio.share.hosts import STILL_UP


class ListedFile(NamedTuple):
    path: str
    size: int
    sha1: str
    """By which Netlify knows a file."""
    sha256: str


class FileList:
    def __init__(self, folder: Path, paths: Iterable[str]) -> None:
        """List these files of a folder. It blocks, as `read` does."""
        self._folder = folder
        self.files = [_listed(path, self._bytes(path)) for path in sorted(paths)]

    @property
    def summary(self) -> str:
        count, size = len(self.files), sum(each.size for each in self.files)
        return f"{count:,} file{'s' * (count != 1)}, {size_words(size)}"

    @property
    def lines(self) -> str:
        """Name every file, each on a line."""
        names = (visible(each.path).replace("\n", " ") for each in self.files)
        sizes = (size_words(each.size) for each in self.files)
        return "\n".join(f"{name}  ({size})" for name, size in zip(names, sizes, strict=True))

    def read(self, file: ListedFile) -> bytes:
        data = self._bytes(file.path)
        if hashlib.sha256(data).hexdigest() != file.sha256:
            raise _changed(file.path)
        return data

    def _bytes(self, path: str) -> bytes:
        stop_if_canceled()
        try:
            return (self._folder / path).read_bytes()
        except OSError:
            raise _changed(path) from None


def _listed(path: str, data: bytes) -> ListedFile:
    sha1 = hashlib.sha1(data, usedforsecurity=False).hexdigest()
    return ListedFile(path, len(data), sha1, hashlib.sha256(data).hexdigest())


def _changed(path: str) -> StudioError:
    return StudioError(
        f"{visible(path)} has changed since it was listed. {STILL_UP}",
        "Start again, to get a new list.",
        code="files_changed",
    )
