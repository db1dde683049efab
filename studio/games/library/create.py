"""Makes a new game's folder. Nothing that exists is ever overwritten."""

import contextlib
import itertools
import os
from collections.abc import Iterator
from pathlib import Path

from studio.base.errors import StudioError
from studio.files.names import objection
from studio.games.library.library import check_place, real_path
from studio.games.library.starters import Starter

_OS_CLUTTER = {
    ".DS_Store",
    "Thumbs.db",
    "desktop.ini",
}  # File managers leave these in empty folders.


def create_named(root: Path, name: str, starter: Starter | None) -> Path:
    """Make a game in `root`, in a folder called "Name", or else "Name 2" and so on."""
    _check_names(Path(name))
    with _explained(root):
        root.mkdir(parents=True, exist_ok=True)
        # Names that differ only in letter case would collide on another disk.
        taken = {each.casefold() for each in os.listdir(root)}
        for number in itertools.count(1):
            folder = root / (name if number == 1 else f"{name} {number}")
            if folder.name.casefold() not in taken:
                with contextlib.suppress(FileExistsError):
                    folder.mkdir()
                    break
        _fill(folder, starter, made=[folder])
        return folder


def create_at(folder: Path, starter: Starter | None) -> Path:
    """Make a game in exactly this folder, which must be missing or empty."""
    _check_names(folder)
    real = real_path(folder)
    check_place(real)
    with _explained(real):
        if real.exists() and (not real.is_dir() or set(os.listdir(real)) - _OS_CLUTTER):
            raise StudioError(
                f"{folder} already exists and is not an empty folder.",
                "Choose another name.",
                code="folder_exists",
            )
        made = [] if real.exists() else [real]
        real.mkdir(parents=True, exist_ok=True)
        _fill(real, starter, made)
        return real


def _check_names(folder: Path) -> None:
    for name in folder.parts[bool(folder.anchor) :]:
        if name != ".." and (why := objection(name)):
            raise StudioError(
                f"On Windows a folder’s name {why}.", "Choose another name.", code="bad_folder"
            )


def _fill(folder: Path, starter: Starter | None, made: list[Path]) -> None:
    """Copy a starter in. On failure, remove what was `made`: half a game would block a retry."""
    try:
        for name, data in (starter.contents() if starter else {}).items():
            for above in (folder / each for each in reversed(Path(name).parents)):
                if not above.is_dir():
                    above.mkdir()
                    made.append(above)
            with (folder / name).open("xb") as file:
                made.append(folder / name)
                file.write(data)
    except OSError:
        for path in reversed(made):
            with contextlib.suppress(OSError):
                (path.rmdir if path.is_dir() else path.unlink)()
        raise


@contextlib.contextmanager
def _explained(place: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StudioError(
            f"The game could not be made in {place}: {error.strerror}.",
            "Check that the folder is writable and that its disk has room.",
            code="games_folder_unusable",
        ) from None
