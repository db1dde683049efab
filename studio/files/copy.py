"""Copies a game's files into another folder, without following a link."""

import contextlib
import errno
import os
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from studio.files.folder import Folder
from studio.files.names import below
from studio.files.walk import PIECE_BYTES, WalkEntry, pieces_of, walk

_HOLE = bytes(PIECE_BYTES)


def copy_entries(entries: Iterable[WalkEntry], copy: Path) -> None:
    """Copy what a walk found, with its times. What has gone or cannot be read is passed over."""
    for found in entries:
        target = below(copy, found.path)
        with contextlib.suppress(FileNotFoundError, PermissionError):
            if found.is_folder:
                os.mkdir(target)
            elif found.is_link:
                Folder(None, os.path.dirname(target)).make_link(
                    found.name, found.parent.read_link(found.name)
                )
            elif found.is_file:
                with found.parent.open_file(found.name) as source, open(target, "xb") as file:
                    _copy_content(source, file)
                os.chmod(target, found.status.st_mode & 0o777 | 0o600)
                os.utime(target, ns=(found.status.st_atime_ns, found.status.st_mtime_ns))


def _copy_content(source: BinaryIO, file: BinaryIO) -> None:
    """Copy a file and keep its holes: a sparse file of any length takes no time and no room."""
    while piece := next(pieces_of(source), b""):
        if piece != _HOLE:
            file.write(piece)
            continue
        if sys.platform != "win32":
            try:
                source.seek(source.tell(), os.SEEK_DATA)
            except OSError as error:
                if error.errno == errno.ENXIO:  # Nothing but a hole is left.
                    source.seek(0, os.SEEK_END)
        file.seek(source.tell())
    file.truncate()


def repoint_links(folder: Path, copy: Path) -> None:
    """Point each link that names a place in the game by its full path at the copy's own."""
    for found in walk(copy, lambda _: False):
        if found.is_link:
            target = Path(os.fsdecode(found.parent.read_link(found.name)))
            if target.is_relative_to(folder):
                way = os.path.relpath(copy / target.relative_to(folder), (copy / found.path).parent)
                found.parent.unlock(0o700)
                found.parent.remove(found.name)
                found.parent.make_link(found.name, os.fsencode(way.replace(os.sep, "/")))


def remove_hidden(copy: Path, hidden: Iterable[Path]) -> None:
    """Remove what a rule hides in the game, so that no script finds it in the copy."""
    for path in (copy / each for each in hidden):
        if not Path(os.path.realpath(path.parent)).is_relative_to(copy.resolve()):
            continue
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def copy_sources(
    folder: Path,
    copy: Path,
    is_rebuilt: Callable[[WalkEntry], bool],
    on_progress: Callable[[float], None],
) -> list[str]:
    """Copy all but what an install or a build makes again. Return what had to be left out."""

    def skip(found: WalkEntry) -> bool:
        # A `.git` that is a file or a link would make two games share one repository.
        is_shared = found.name.casefold() == ".git" and not found.is_folder
        return is_shared or is_rebuilt(found)

    def watched() -> Iterator[WalkEntry]:
        done = 0
        for found in walk(folder, skip):
            yield found
            is_closed = found.is_folder and not os.access(below(folder, found.path), os.R_OK)
            if is_closed or not os.path.lexists(below(copy, found.path)):
                left_out.append(found.path)
            done += found.status.st_size + 1
            on_progress(min(done / total, 1))

    left_out: list[str] = []
    total = sum(found.status.st_size + 1 for found in walk(folder, skip)) or 1
    copy_entries(watched(), copy)
    repoint_links(folder, copy)
    return left_out
