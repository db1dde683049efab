"""Lists the files that a running game may have loaded."""

from collections.abc import Iterator
from pathlib import Path

from studio.base.records.checks import CHECKS_FOLDER
from studio.files.walk import WalkEntry, walk
from studio.runtimes.detect import is_generated


def played_files(folder: Path) -> Iterator[WalkEntry]:
    """Leave out notes, checks, hidden files, packages and build output."""
    return (each for each in walk(folder, _is_left_out) if not each.is_folder)


def fingerprint(folder: Path) -> int:
    """Sum up their names, sizes and times."""
    files = played_files(folder)
    return hash(tuple((each.path, each.status.st_size, each.status.st_mtime_ns) for each in files))


def _is_left_out(entry: WalkEntry) -> bool:
    if entry.name.startswith(".") or entry.name.endswith(".md") or entry.path == CHECKS_FOLDER:
        return True
    return entry.is_folder and is_generated(entry.parent, entry.name, entry.path)
