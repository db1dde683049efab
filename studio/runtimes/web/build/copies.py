"""Temporary copies of a game.

A copy shares nothing with the game. Its packages are real files too: through a link, a tool would
write into the game or put the game's path into a bundle, and no preview would serve them.
"""

import contextlib
import errno
import os
import shutil
import sys
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from studio.base.errors import StudioError
from studio.files.folder import Folder, entered
from studio.files.names import below
from studio.files.temp_folder import room_explained, temporary_folder
from studio.files.threads import in_thread
from studio.files.walk import PIECE_BYTES, WalkEntry, pieces_of, walk
from studio.games.access.restrictions import GameSandbox
from studio.games.checkpoints import Checkpoints
from studio.games.library import Game, game_folder
from studio.runtimes.web.npm import install, packages_fingerprint, packages_ready, plan_install
from studio.runtimes.web.project import Project, read_project
from studio.sandbox import ProcessSandbox
from studio.sandbox.protection.names import is_protected

MAX_COPY_BYTES = 8 * 10**9  # Sixteen times the largest upload, so that sources of assets fit.

_HOLE = bytes(PIECE_BYTES)
_CACHES = frozenset({".vite", ".vite-temp", ".parcel-cache", ".turbo", ".next", ".pnpm-store"})
_PACKAGES = ("/node_modules", "/.yarn/cache", "/.yarn/unplugged")


@contextlib.asynccontextmanager
async def copy_of(
    sandbox: ProcessSandbox, game: Game, checkpoint_id: str | None = None
) -> AsyncIterator[Path]:
    """A copy of the present game or of a checkpoint, removed on every way out.

    It has the game's installed packages if they are the ones that it asks for, or else what the
    game's cache can install with no network. Failing both, `packages_ready` is false for it.
    """
    async with temporary_folder() as holder:
        copy = holder / "game"
        with room_explained():
            project = await in_thread(_fill, copy, game, checkpoint_id)
            if isinstance(sandbox, GameSandbox):
                await in_thread(_remove, copy, sandbox.restrictions().hidden_in(game.folder))
        if project.needs_packages and not await in_thread(packages_ready, copy, project):
            with contextlib.suppress(StudioError):
                plan = await plan_install(copy, project)
                await install(
                    sandbox,
                    copy,
                    plan,
                    on_progress=lambda _: None,
                    offline=True,
                    original=game.folder,
                )
        yield copy


def copy_sources(folder: Path, copy: Path, on_progress: Callable[[float], None]) -> list[str]:
    """All that an install or a build cannot make again. Returns what had to be left out."""

    def skip(found: WalkEntry) -> bool:
        # A `.git` that is a file or a link would make two games share one repository.
        is_shared = found.name.casefold() == ".git" and not found.is_folder
        return is_shared or found.name in _CACHES or f"/{found.path}".endswith("/node_modules")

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
    _copy(watched(), copy)
    _bring_links_home(folder, copy)
    return left_out


def _fill(copy: Path, game: Game, checkpoint_id: str | None) -> Project:
    folder = game_folder(game.folder)
    if copy.is_relative_to(folder):
        raise StudioError(
            "The folder for temporary files lies inside the game, so the game cannot be copied.",
            "Point TMPDIR at another place.",
            code="no_copy",
        )
    if checkpoint_id is None:
        _check_size(folder)
        copy.mkdir()
        _copy(walk(folder, lambda found: _is_unwanted(found) or _holds_packages(found)), copy)
    else:
        Checkpoints(game).copy_to(checkpoint_id, copy)
    project = read_project(copy)
    if checkpoint_id is None or _can_share_packages(folder, copy, project):
        _copy_packages(folder, copy)
    _bring_links_home(folder, copy)
    return project


def _remove(copy: Path, hidden: Iterable[Path]) -> None:
    """What a rule hides in the game, a build script must not find in its copy."""
    for path in (copy / each for each in hidden):
        if not Path(os.path.realpath(path.parent)).is_relative_to(copy.resolve()):
            continue
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def _is_unwanted(found: WalkEntry) -> bool:
    if found.name.casefold() == ".git" or is_protected(found.path):
        return True
    return found.name in _CACHES or found.path.endswith("node_modules/.cache")


def _holds_packages(found: WalkEntry) -> bool:
    return f"/{found.path}".endswith(_PACKAGES)


def _check_size(folder: Path) -> None:
    total = 0
    for found in walk(folder, lambda found: _is_unwanted(found) or _holds_packages(found)):
        total += found.status.st_size
        if total > MAX_COPY_BYTES:
            raise StudioError(
                f"The game’s folder holds over {MAX_COPY_BYTES // 10**9} GB, too much to copy.",
                "Move the files that the game does not use out of its folder.",
                code="too_big",
            )


def _can_share_packages(folder: Path, copy: Path, project: Project) -> bool:
    try:
        present = read_project(folder)
        if present.needs_packages and not packages_ready(folder, present):
            return False
        return packages_fingerprint(folder, present) == packages_fingerprint(copy, project)
    except StudioError:  # The present game may be broken, and its checkpoint sound.
        return False


def _copy_packages(folder: Path, copy: Path) -> None:
    places: list[WalkEntry] = []

    def skip(found: WalkEntry) -> bool:
        if found.is_folder and _holds_packages(found):
            places.append(found)
        return _is_unwanted(found) or _holds_packages(found)

    for _ in walk(folder, skip):
        pass
    for place in places:
        try:
            with entered(copy, place.path.rpartition("/")[0]) as parent:
                parent.make_folder(place.name, 0o755)
        except (FileNotFoundError, FileExistsError, NotADirectoryError):
            continue  # A checkpoint has something else there, perhaps a link.
        _copy(walk(folder, _is_unwanted, place.path), copy)


def _copy(entries: Iterable[WalkEntry], copy: Path) -> None:
    """Times are kept, as tools compare them. What has gone or cannot be read is passed over."""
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
    """Holes stay holes: a file of any length can be made in no time and no room."""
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


def _bring_links_home(folder: Path, copy: Path) -> None:
    """A link that names a place in the game by its full path is to lead to the copy's own."""
    for found in walk(copy, lambda _: False):
        if found.is_link:
            target = Path(os.fsdecode(found.parent.read_link(found.name)))
            if target.is_relative_to(folder):
                way = os.path.relpath(copy / target.relative_to(folder), (copy / found.path).parent)
                found.parent.unlock(0o700)
                found.parent.remove(found.name)
                found.parent.make_link(found.name, os.fsencode(way.replace(os.sep, "/")))
