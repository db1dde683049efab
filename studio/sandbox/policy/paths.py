"""Absolute paths as strings, and what they lead to on disk.

Planning a run touches a few hundred paths, and pathlib would cost more than starting it.
"""

import os
import stat
import sys
import time
from collections.abc import Container, Iterator
from typing import Literal, NamedTuple

from ..errors import Refused

StrPath = str | os.PathLike[str]
Kind = Literal["dir", "file", "missing"]

_MAX_LINKS = 40  # The kernel gives up at the same depth.
_CLOCK_TICK_SECONDS = 2  # Two changes this close together can leave a folder with one timestamp.


def absolute(path: StrPath) -> str:
    """Make the caller's spelling absolute. `..` is kept, as it may follow a link."""
    text = os.fspath(path)
    if not isinstance(text, str) or not text or "\0" in text:
        raise Refused(f"{text!r} is not a usable path.")
    text = os.path.expanduser(text)
    if sys.platform == "win32":  # Windows takes `..` out before it looks at the disk.
        text = os.path.abspath(text)
    elif not text.startswith("/"):
        text = f"{os.getcwd()}/{text}"
    return text


def parent(path: str) -> str:
    return path[: path.rfind("/")] or "/"


def join(folder: str, name: str) -> str:
    return f"/{name}" if folder == "/" else f"{folder}/{name}"


def inside(path: str, folder: str) -> bool:
    """Say whether `path` is `folder` or lies below it."""
    return path == folder or folder == "/" or path.startswith(folder + "/")


def upwards(path: str) -> Iterator[str]:
    """Yield the path, then each folder above it."""
    while path != "/":
        yield path
        path = parent(path)
    yield "/"


def inside_any(path: str, folders: Container[str]) -> bool:
    while path not in folders:
        if path == "/":
            return False
        path = path[: path.rfind("/")] or "/"
    return True


class Resolved(NamedTuple):
    """Where a path really leads, and what is there."""

    real: str
    kind: Kind
    links: tuple[tuple[str, str], ...] = ()
    """Each link on the way: where it really lies, and its text."""


class Disk:
    """Resolves paths, asking the kernel once for each. Use one for one look at the disk."""

    def __init__(self) -> None:
        self._seen = {"": Resolved("/", "dir")}
        self._looks: dict[str, dict[str, tuple[Kind, str | None]]] = {}
        self._stamps: dict[str, tuple[int, int]] = {}

    def is_current(self) -> bool:
        """Say whether asking again would give the same answers, much more cheaply than asking."""
        for folder, looks in self._looks.items():
            try:
                status = os.lstat(folder)
            except OSError:
                return False
            stamp = (status.st_ino, status.st_ctime_ns)
            if self._stamps.get(folder) != stamp:
                is_settled = time.time() - status.st_ctime > _CLOCK_TICK_SECONDS
                if any(_look(path) != answer for path, answer in looks.items()):
                    return False
                if is_settled:
                    self._stamps[folder] = stamp
        return True

    def resolve(self, path: str, depth: int = 0) -> Resolved:
        found = self._seen.get(path)
        if found is None:
            head, _, name = path.rpartition("/")
            found = self._seen[path] = self._step(self.resolve(head, depth), name, depth)
        return found

    def _step(self, base: Resolved, name: str, depth: int) -> Resolved:
        if name in ("", "."):
            return base
        if name == "..":
            above = parent(base.real)
            return Resolved(above, self.resolve(above, depth).kind, base.links)
        path = join(base.real, name)
        if base.kind != "dir":
            return Resolved(path, "missing", base.links)
        kind, text = self._looks.setdefault(base.real, {})[path] = _look(path)
        if text is None:
            return Resolved(path, kind, base.links)
        links = (*base.links, (path, text))
        if depth >= _MAX_LINKS:
            return Resolved(path, "missing", links)
        target = self.resolve(text if text.startswith("/") else join(base.real, text), depth + 1)
        return Resolved(target.real, target.kind, links + target.links)


def _look(path: str) -> tuple[Kind, str | None]:
    """Return what is at a path, and its text if it is a link."""
    if not os.access(path, os.F_OK, follow_symlinks=False):  # Spares most paths an exception.
        return "missing", None
    try:
        mode = os.lstat(path).st_mode
        text = os.readlink(path) if stat.S_ISLNK(mode) else None
    except OSError:
        return "missing", None
    return "dir" if stat.S_ISDIR(mode) else "file", text


def links_in(folder: str) -> list[str]:
    """List the links that lie directly in a folder; none if it cannot be listed."""
    try:
        with os.scandir(folder) as entries:
            return [entry.path for entry in entries if entry.is_symlink()]
    except OSError:
        return []


def read_small(path: str, limit: int = 1 << 20) -> str | None:
    """Read a regular file's text, or return None. Never follows a last link or waits on a FIFO."""
    try:
        fd = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except OSError:
        return None
    try:
        status = os.fstat(fd)
        if not stat.S_ISREG(status.st_mode) or status.st_size > limit:
            return None
        return os.read(fd, status.st_size).decode("utf-8-sig", "surrogateescape")
    finally:
        os.close(fd)
