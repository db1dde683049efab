"""Looks through dropped files, folders and zips for what may go into a game. Writes nothing.

Invariants:

- Only assets pass: no code, page, link, hidden file or settings of a tool.
- Every name is made web-safe, so none leads out of the folder that it is put in.
- A delivery past a limit is refused whole, before anything in it is unpacked.
"""

import contextlib
import io
import math
import os
import re
import stat
import threading
import zipfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from studio.base.errors import StudioError
from studio.base.records.conversation import File
from studio.files.folder import Folder
from studio.games.checkpoints.exclusions import MAX_FILE_BYTES
from studio.sandbox.host.protection import is_protected
from studio.workspace.assets.formats import ending_of, kind_of
from studio.workspace.assets.metadata import LimitedReader
from studio.workspace.assets.names import names_in_zip, numbered, printable, web_safe

MAX_FILES, MAX_BYTES = 10_000, 1 << 30
_MAX_LOOKED_AT, _MAX_DEPTH = 5 * MAX_FILES, 12
_ZIP_INDEX_BYTES = 8 << 20  # Room for the names of that many files.
_FREE_BYTES, _MAX_EXPANSION = 50 << 20, 100  # Past the first, a zip may grow only this many times.
_ENCRYPTED = 0x1

_OS_CLUTTER = re.compile(r"__macosx|\._.*|\.ds_store|thumbs\.db|desktop\.ini|icon\r", re.I | re.S)
_SETTINGS = re.compile(r"(package(-lock)?|[tj]sconfig.*)\.json|node_modules", re.I)
_LICENCE = re.compile(r"(licen[sc]e|copying|credits|ofl)(\.md)?", re.I)


class Stopped(Exception):
    """The creator stopped the import."""


class IncomingFile(NamedTuple):
    """A file that passed the scan."""

    path: str
    """Its path below the game's folder of assets."""
    given_name: str
    size: int
    open: Callable[[], contextlib.AbstractContextManager[IO[bytes]]]
    original: Path | None = None
    mode: int = 0o644

    @classmethod
    def of(cls, path: str, data: bytes) -> "IncomingFile":
        return cls(path, path, len(data), partial(io.BytesIO, data))

    def reading(self, original: Path) -> "IncomingFile":
        """Return the same file, to be read from its original from now on."""
        return self._replace(open=partial(open_original, original), original=original)


@contextlib.contextmanager
def open_original(path: Path) -> Iterator[IO[bytes]]:
    """Open a dropped file. An agent may be able to write there, so no link is followed."""
    if Path(os.path.realpath(path.parent)) != path.parent:
        raise OSError(0, "Its folder has become a link")
    with Folder.open(path.parent) as folder, folder.open_file(path.name) as file:
        yield file


class ImportScan(contextlib.ExitStack):
    """The files found in one drop, and those left out. Its zips stay open until it is closed."""

    def __init__(self, game: Path, stop: threading.Event) -> None:
        super().__init__()
        self._game, self._stop = game, stop
        self.incoming: list[IncomingFile] = []
        self.left_out: dict[str, list[str]] = {}
        """Names, under the reason."""
        self._taken: set[str] = set()
        self._looked_at = self._bytes = 0

    def look_through(self, sources: Sequence[Path | File]) -> None:
        """Add what the sources hold to this scan. Blocks. Raises StudioError or Stopped."""
        for source in sources:
            with self._or_left_out(source.name):
                if isinstance(source, File):
                    self._offer([source.name], len(source.data), partial(io.BytesIO, source.data))
                else:
                    self._look_at(Path(os.path.realpath(source.parent), source.name))

    @contextlib.contextmanager
    def _or_left_out(self, name: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self._leave_out(name, f"unreadable: {error.strerror or error}")

    def _look_at(self, path: Path) -> None:
        if path.is_relative_to(self._game):
            self._leave_out(path.name, "in the game already")
            return
        with Folder.open(path.parent) as folder:
            status = folder.status(path.name) if path.name else None
            if status is None:
                self._leave_out(path.name, "no longer there")
            elif stat.S_ISREG(status.st_mode) and ending_of(path.name) == "zip":
                self._look_in_zip(path)
            else:
                self._look_on_disk(folder, path, [path.name], status)

    def _look_on_disk(
        self, above: Folder, path: Path, names: list[str], status: os.stat_result
    ) -> None:
        if not self._admits(names, status.st_mode):
            return
        if stat.S_ISREG(status.st_mode):
            self._offer(names, status.st_size, partial(open_original, path), path)
        elif path != self._game:
            with self._or_left_out(path.name), above.enter(path.name) as folder:
                for name, inner in sorted(zip(*folder.names_and_statuses(), strict=True)):
                    self._look_on_disk(folder, path / name, [*names, name], inner)

    def _look_in_zip(self, path: Path) -> None:
        file = self.enter_context(open_original(path))
        limited = LimitedReader(file, _ZIP_INDEX_BYTES, math.inf)
        try:
            archive = self.enter_context(zipfile.ZipFile(limited))
        except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError):
            if limited.bytes_left < 0:
                raise _too_much(f"{MAX_FILES:,} files") from None
            self._leave_out(path.name, "damaged, or not a zip")
            return
        limited.bytes_left = math.inf
        entries = archive.infolist()
        room = max(_FREE_BYTES, os.fstat(file.fileno()).st_size * _MAX_EXPANSION)
        if sum(entry.file_size for entry in entries) > room:
            raise StudioError(
                f"{printable(path.name)} unpacks to over {_MAX_EXPANSION} times its size, "
                "so nothing was added.",
                "If you trust it, unpack it yourself and add the files.",
                code="too_much",
            )
        admitted = []
        for entry, written in zip(entries, names_in_zip(entries), strict=True):
            name = written.replace("\\", "/")
            names = [each for each in name.split("/") if each not in ("", ".")]
            mode = stat.S_IFMT(entry.external_attr >> 16) or stat.S_IFREG
            if not names or name.endswith("/") or stat.S_ISDIR(mode):
                continue
            if re.match(r"/|[A-Za-z]:", name) or ".." in names:
                self._leave_out(name, "a path that leads out of the zip")
            elif entry.flag_bits & _ENCRYPTED:
                self._leave_out(name, "password needed; unpack the zip yourself")
            elif entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                # Python unpacks the other methods with no limit on memory.
                self._leave_out(name, "packed in a rare way; unpack the zip yourself")
            elif self._admits(names, mode):
                admitted.append((names, entry))
        tops = {names[0] if names[1:] else None for names, _ in admitted}
        wrapper = [] if len(tops) == 1 and None not in tops else [path.stem]
        for names, entry in admitted:
            self._offer(wrapper + names, entry.file_size, partial(archive.open, entry))

    def _admits(self, names: list[str], mode: int) -> bool:
        self._looked_at += 1
        if self._looked_at > _MAX_LOOKED_AT:
            raise _too_much(f"{MAX_FILES:,} files")
        if self._stop.is_set():
            raise Stopped
        if any(map(_OS_CLUTTER.fullmatch, names)):
            return False
        if any(name.startswith(".") for name in names) or any(map(_is_a_setting, names)):
            why = "hidden, or a tool’s settings"
        elif stat.S_ISLNK(mode):
            why = "a link; add the file itself"
        elif not (stat.S_ISREG(mode) or stat.S_ISDIR(mode)):
            why = "not an ordinary file"
        elif len(names) > _MAX_DEPTH:
            why = f"over {_MAX_DEPTH} folders deep"
        else:
            return True
        self._leave_out("/".join(names), why)
        return False

    def _offer(
        self,
        names: list[str],
        size: int,
        opener: Callable[[], contextlib.AbstractContextManager[IO[bytes]]],
        original: Path | None = None,
    ) -> None:
        *folders, given = names
        name = f"{given.partition('.')[0]}.txt" if _LICENCE.fullmatch(given) else given
        if not kind_of(name):
            self._leave_out(given, "not a picture, sound, font, video, model or map")
            return
        if size > MAX_FILE_BYTES:
            self._leave_out(given, f"larger than {MAX_FILE_BYTES >> 20} MB")
            return
        safe = [*map(web_safe, folders), web_safe(name, is_file=True)]
        if any(map(_is_a_setting, safe)):
            self._leave_out(given, "hidden, or a tool’s settings")
            return
        self._bytes += size
        if len(self.incoming) >= MAX_FILES or self._bytes > MAX_BYTES:
            raise _too_much(f"{MAX_FILES:,} files and {MAX_BYTES >> 30} GB")
        path = next(p for p in numbered("/".join(safe)) if p.casefold() not in self._taken)
        self._taken.add(path.casefold())
        self.incoming.append(IncomingFile(path, given, size, opener, original))

    def _leave_out(self, name: str, why: str) -> None:
        self.left_out.setdefault(why, []).append(printable(name))


def _is_a_setting(name: str) -> bool:
    """Tell whether a name is that of a tool's settings.

    A folder named "head" is ordinary art, and means something only at the top of a game.
    """
    return (is_protected(name) and name.casefold() != "head") or bool(_SETTINGS.fullmatch(name))


def _too_much(limit: str) -> StudioError:
    return StudioError(
        f"At most {limit} can be added at once, so nothing was added.",
        "Add only what the game needs.",
        code="too_much",
    )
