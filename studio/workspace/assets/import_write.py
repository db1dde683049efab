"""Writes assets into a game.

Invariants:

- Nothing is written through a link, or where a rule or the profile forbids it.
- A file is replaced only if the caller names it. Names that differ only in case count as one.
- Every file is written in full under a hidden name before any takes its own. A failure or a stop
  until then leaves the game as it was.
"""

import contextlib
import hashlib
import os
import stat
import threading
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from typing import IO, Literal, NamedTuple

from studio.base.errors import StudioError
from studio.base.temp_files import TempFiles
from studio.files.game_files import GameFiles, join, parent, upwards
from studio.games.access.restrictions import Restrictions
from studio.games.checkpoints.exclusions import DRAFT_PREFIX, MAX_FILE_BYTES
from studio.workspace.assets.import_scan import IncomingFile, Stopped
from studio.workspace.assets.inventory import opened
from studio.workspace.assets.names import numbered, printable

_PIECE_BYTES = 1 << 20
UNREADABLE = (OSError, EOFError, ValueError, NotImplementedError, zipfile.BadZipFile, zlib.error)


class ImportTarget(NamedTuple):
    """Where an incoming file goes, and what is there now."""

    item: IncomingFile
    path: str
    """Its path in the game."""
    holds: Literal["nothing", "the same", "another"]


def digest_in(game: Path, path: str) -> bytes | None:
    """Hash a game's file. Return None unless it is an ordinary file that a checkpoint can hold."""
    with contextlib.suppress(OSError), opened(game, path) as file:
        return _digest(file)
    return None


def digest_of(item: IncomingFile) -> bytes | None:
    with contextlib.suppress(*UNREADABLE), item.open() as file:
        return _digest(file)
    return None


def check_allowed(game: Path, restrictions: Restrictions, paths: Collection[str]) -> None:
    """Refuse paths that a rule forbids, in any letter case, as the disk may ignore that."""
    for denied in (*restrictions.deny_write, *restrictions.deny_read):
        prefix = os.path.join(os.path.realpath(denied), "").casefold()
        for path in paths:
            if os.path.join(game, *path.split("/"), "").casefold().startswith(prefix):
                raise StudioError(
                    f"A rule or this chat’s profile forbids changing {printable(path)}.",
                    "Change that above the message box, or in Settings under Rules.",
                    code="forbidden",
                )


def find_targets(
    game: Path,
    folder: str,
    incoming: Sequence[IncomingFile],
    replace: Collection[str] | None = None,
) -> list[ImportTarget]:
    """Choose a path in the game for each file. Blocks.

    Given `replace`, a file whose name is taken by one that is not listed there gets a number.
    """
    files, listings = GameFiles(game), dict[str, dict[str, tuple[str, int, int]]]()

    def listing(path: str) -> dict[str, tuple[str, int, int]]:
        if path not in listings:
            listings[path] = {}
            with contextlib.suppress(FileNotFoundError), files.enter(path) as inside:
                for name, status in sorted(zip(*inside.names_and_statuses(), strict=True)):
                    listings[path][name.casefold()] = (name, status.st_mode, status.st_size)
        return listings[path]

    def target_of(item: IncomingFile) -> ImportTarget:
        *folders, wanted = join(folder, item.path).split("/")
        above = ""
        for name in folders:
            name, mode, _ = listing(above).setdefault(name.casefold(), (name, stat.S_IFDIR, 0))
            above = join(above, name)
            if not stat.S_ISDIR(mode):
                raise StudioError(
                    f"{printable(above)} in the game is a link or a file, and not a folder, "
                    "so nothing was added.",
                    "Rename it or remove it, and try again.",
                    code="not_a_folder",
                )
        here, names = listing(above), numbered(wanted)
        while (name := next(names)).casefold() in here:
            name, mode, size = here[name.casefold()]
            path = join(above, name)
            if stat.S_ISREG(mode) and size <= MAX_FILE_BYTES:
                if size == item.size and digest_in(game, path) == (digest_of(item) or b""):
                    here[name.casefold()] = (name, 0, 0)
                    return ImportTarget(item, path, "the same")
                if replace is None or path in replace:
                    here[name.casefold()] = (name, 0, 0)
                    return ImportTarget(item, path, "another")
        here[name.casefold()] = (name, 0, 0)
        return ImportTarget(item, join(above, name), "nothing")

    try:
        return [target_of(item) for item in incoming]
    except OSError as error:
        raise StudioError(f"The game’s folder cannot be read: {error.strerror}.") from None


def write_files(
    game: Path,
    targets: Sequence[ImportTarget],
    stop: threading.Event,
    on_progress: Callable[[int], object] = lambda _: None,
) -> None:
    """Write the files into the game. Blocks. Raises StudioError or Stopped."""
    files, temp_files = GameFiles(game), TempFiles()
    drafts: list[tuple[str, str]] = []
    made: list[str] = []
    there, path, rest = {""}, "", "Nothing was added."
    try:
        for index, (item, path, _) in enumerate(targets):
            for each in reversed([above for above in upwards(parent(path)) if above not in there]):
                with contextlib.suppress(FileExistsError), files.enter(parent(each)) as folder:
                    folder.make_folder(_name(each), 0o755)
                    made.append(each)
                there.add(each)
            draft = temp_files.name_in(game / parent(path), DRAFT_PREFIX).name
            drafts.append((path, draft))
            with files.enter(parent(path)) as folder, item.open() as source:
                folder.make_file(draft, _pieces(source, stop), item.mode)
            on_progress(index + 1)
        while drafts:
            path, draft = drafts[-1]
            with files.enter(parent(path)) as folder:
                folder.rename(draft, _name(path))
            drafts.pop()
            rest = "Some other files were added. A rewind takes them out again."
    except UNREADABLE as error:
        why = error.strerror if isinstance(error, OSError) else "the zip is damaged"
        raise StudioError(f"{printable(path)} could not be added: {why}.", rest) from None
    finally:
        temp_files.close()
        for each in reversed(made):
            with contextlib.suppress(OSError), files.enter(parent(each)) as folder:
                folder.remove_if_empty(_name(each))


def remove(game: Path, paths: Sequence[str]) -> None:
    """Remove these files from the game. Blocks."""
    files = GameFiles(game)
    for path in paths:
        try:
            with contextlib.suppress(FileNotFoundError), files.enter(parent(path)) as folder:
                folder.remove(_name(path))
        except OSError as error:
            message = f"{printable(path)} could not be removed: {error.strerror}."
            raise StudioError(message) from None


def _name(path: str) -> str:
    return path.rpartition("/")[2]


def _digest(file: IO[bytes]) -> bytes:
    digest = hashlib.sha256()
    for piece in _pieces(file, threading.Event()):
        digest.update(piece)
    return digest.digest()


def _pieces(file: IO[bytes], stop: threading.Event) -> Iterator[bytes]:
    room = MAX_FILE_BYTES
    while not stop.is_set():
        if not (piece := file.read(_PIECE_BYTES)):
            return
        if (room := room - len(piece)) < 0:
            raise OSError(0, f"it is larger than {MAX_FILE_BYTES >> 20} MB")
        yield piece
    raise Stopped
