"""Lists, reads and replaces the files that the creator edits. Each function blocks.

Invariants:

- No link is followed, no hidden name is listed, and the user's rules hold.
- A file is replaced all at once, and only while it is the version that the caller has seen.
"""

import contextlib
import itertools
import os
import stat
from collections.abc import Sequence
from pathlib import Path

from studio.base.errors import StudioError
from studio.base.text import whole_text
from studio.files.game_files import GameFiles, parent, upwards
from studio.files.walk import WalkEntry, walk
from studio.games.access.restrictions import Restrictions
from studio.runtimes.detect import is_installed
from studio.workspace.data_files import replace_file
from studio.workspace.editing.text_file import MAX_BYTES, TextFile, decode_file

MAX_LISTED = 20_000


def list_files(game: Path, restrictions: Restrictions) -> list[str]:
    """List the game's first `MAX_LISTED` files and links, without packages and hidden names."""
    top = GameFiles(game).top
    hidden = {each.as_posix().casefold() for each in restrictions.hidden_in(top)}

    def skip(entry: WalkEntry) -> bool:
        return (
            entry.name.startswith(".")
            or entry.path.casefold() in hidden
            or whole_text(entry.name) != entry.name
            or (entry.is_folder and is_installed(entry.name, entry.path))
        )

    if restrictions.hides(top):
        return []
    with contextlib.suppress(OSError):
        paths = (each.path for each in walk(top, skip) if not each.is_folder)
        return list(itertools.islice(paths, MAX_LISTED))
    return []


def best_matches(paths: Sequence[str], words: str) -> list[str]:
    """List the paths that hold these letters in this order, the likeliest first."""
    wanted = "".join(words.casefold().replace("\\", "/").split())
    ranked = []
    for path in paths:
        whole = path.casefold().replace(" ", "")
        name, letters = whole.rpartition("/")[2], iter(whole)
        if all(each in letters for each in wanted):
            misses = (not name.startswith(wanted), wanted not in name, wanted not in whole)
            ranked.append((misses, len(path), path))
    return [path for *_, path in sorted(ranked)]


def file_meant(paths: Sequence[str], reported: str) -> str | None:
    """Find the file that an error names. A page may be served from a folder inside the game."""
    reported = reported.removeprefix("./").lstrip("/")
    inside = [each for each in paths if f"/{each}".endswith(f"/{reported}")]
    around = [each for each in paths if "/" in each and reported.endswith(f"/{each}")]
    return min(inside, key=len, default=None) or max(around, key=len, default=None)


def read_text_file(game: Path, restrictions: Restrictions, path: str) -> TextFile | None:
    """Read a file, or return None if it is not there. Raises StudioError."""
    if restrictions.hides(game / parent(path)) or (
        not (game / path).is_symlink() and restrictions.hides(game / path)
    ):
        raise StudioError("A rule or this chat’s profile hides it.", code="forbidden")
    name = path.rpartition("/")[2]
    try:
        with GameFiles(game).enter(parent(path)) as folder:
            if (status := folder.status(name)) and stat.S_ISLNK(status.st_mode):
                raise StudioError(
                    "It is a link, which could lead out of the game.", code="not_text"
                )
            with folder.open_file(name) as file:
                return decode_file(file.read(MAX_BYTES + 1))
    except FileNotFoundError:
        return None
    except OSError as error:
        raise StudioError(f"It cannot be read: {error.strerror}.", code="not_text") from None


def write_file(game: Path, path: str, data: bytes, seen: bytes | None) -> bool:
    """Write a file, or return False if it no longer holds `seen`. Raises StudioError.

    `seen` is None for a file that was not there.
    """
    files, name = GameFiles(game), path.rpartition("/")[2]
    try:
        for above in reversed([each for each in upwards(parent(path)) if each and seen is None]):
            with files.enter(parent(above)) as folder, contextlib.suppress(FileExistsError):
                folder.make_folder(above.rpartition("/")[2], 0o755)
        with files.enter(parent(path)) as folder:
            if seen is None:
                return replace_file(folder, game / path, data, None)
            with folder.open_file(name) as file:
                status = os.fstat(file.fileno())
                if file.read(MAX_BYTES + 1) != seen:
                    return False
            if status.st_mode & stat.S_IWUSR:
                return replace_file(folder, game / path, data, status)
        why = "It is marked as read-only."
    except FileNotFoundError:
        return False
    except OSError as error:
        why = f"{error.strerror}."
    raise StudioError(f"{path} could not be saved. {why}", code="not_saved")
