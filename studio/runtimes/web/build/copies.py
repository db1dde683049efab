"""Temporary copies of a game.

A copy shares nothing with the game. Its packages are real files too: through a link, a tool would
write into the game or put the game's path into a bundle, and no preview would serve them.
"""

import contextlib
from collections.abc import AsyncIterator, Callable
from functools import partial
from pathlib import Path

from studio.base.errors import StudioError
from studio.files.copy import copy_entries, remove_hidden, repoint_links
from studio.files.folder import entered
from studio.files.temp_folder import room_explained, temporary_folder
from studio.files.threads import in_thread
from studio.files.walk import WalkEntry, walk
from studio.games.access.game_sandbox import GameSandbox
from studio.games.library import Game, game_folder
from studio.runtimes.interface import AskToInstall, OnProgress, SavedVersion
from studio.runtimes.web.generated_files import CACHES
from studio.runtimes.web.npm import install, packages_fingerprint, packages_ready, plan_install
from studio.runtimes.web.project import Project, read_project
from studio.runtimes.web.secret_scan import without_keys
from studio.sandbox.host.protection import is_protected

MAX_COPY_BYTES = 8 * 10**9  # Sixteen times the largest upload, so that sources of assets fit.

_PACKAGES = ("/node_modules", "/.yarn/cache", "/.yarn/unplugged")


@contextlib.asynccontextmanager
async def copy_of(
    sandbox: GameSandbox, game: Game, version: SavedVersion | None = None
) -> AsyncIterator[Path]:
    """Yield a copy of the present game or of a checkpoint, and remove it however the block ends.

    It has the game's installed packages if they are the ones that it asks for, or else what the
    game's cache can install with no network. Failing both, `packages_ready` is false for it.
    """
    async with temporary_folder() as holder:
        copy = holder / "game"
        with room_explained():
            project = await in_thread(_fill, copy, game, version)
            await in_thread(remove_hidden, copy, sandbox.restrictions().hidden_in(game.folder))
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


def lines_to(on_progress: OnProgress, step: str) -> Callable[[str], None]:
    """Make a callback that reports each line under one step, with keys masked."""
    return lambda line: on_progress(step, without_keys(line))


async def install_in_copy(
    sandbox: GameSandbox,
    game: Game,
    copy: Path,
    ask: AskToInstall | None,
    on_progress: OnProgress,
) -> None:
    """Install the packages that a copy lacks, if `ask` agrees. The game stays read-only."""
    project = await in_thread(read_project, copy)
    plan = await plan_install(copy, project)
    hosts = await ask(plan) if ask else None
    if hosts is None:
        raise StudioError(
            "This version of the game needs packages that are not on this computer.",
            "Let the export download them.",
            code="packages_missing",
        )
    step = "Installing packages"
    on_progress(step, "")
    on_line = lines_to(on_progress, step)
    attempt = partial(
        install, sandbox, copy, allowed_hosts=hosts, on_progress=on_line, original=game.folder
    )
    try:
        await attempt(plan)
    except StudioError as error:
        if error.code != "lock_outdated":
            raise
        on_line(f"{plan.lock_name} does not fit this version, so a copy of it is updated.")
        await attempt(await plan_install(copy, project, update_lock=True))


def _fill(copy: Path, game: Game, version: SavedVersion | None) -> Project:
    folder = game_folder(game.folder)
    if copy.is_relative_to(folder):
        raise StudioError(
            "The folder for temporary files lies inside the game, so the game cannot be copied.",
            "Point TMPDIR at another place.",
            code="no_copy",
        )
    if version is None:
        _check_size(folder)
        copy.mkdir()
        copy_entries(
            walk(folder, lambda found: _is_unwanted(found) or _holds_packages(found)), copy
        )
    else:
        version.copy_to(copy)
    project = read_project(copy)
    if version is None or _can_share_packages(folder, copy, project):
        _copy_packages(folder, copy)
    repoint_links(folder, copy)
    return project


def _is_unwanted(found: WalkEntry) -> bool:
    if found.name.casefold() == ".git" or is_protected(found.path):
        return True
    return found.name in CACHES or found.path.endswith("node_modules/.cache")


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
        copy_entries(walk(folder, _is_unwanted, place.path), copy)
