"""The first step of an export: copy, build, pack, check and play-test. It saves nothing."""

import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from functools import partial
from pathlib import Path

from studio.base.errors import StudioError
from studio.base.playtest import Report
from studio.files.temp_folder import room_explained, temporary_folder
from studio.files.threads import in_thread
from studio.games.checkpoints import Checkpoints
from studio.games.library import Game, game_folder
from studio.runtimes.export_result import FailedCheck, Prepared
from studio.runtimes.web.build import build, copy_of
from studio.runtimes.web.export.pack import Pack
from studio.runtimes.web.export.secret_scan import without_keys
from studio.runtimes.web.export.warnings import judge
from studio.runtimes.web.export.zip_writer import check_place
from studio.runtimes.web.npm import InstallPlan, install, packages_ready, plan_install
from studio.runtimes.web.playtest import playtest
from studio.runtimes.web.preview.source import PageSource
from studio.runtimes.web.project import Project, read_project
from studio.sandbox import ProcessSandbox

COVER_SIZE = (630, 500)  # What itch.io recommends.
MAX_PLAYS = 4  # A package's file, once supplied, may ask for others.

AskToInstall = Callable[[InstallPlan], Awaitable[Sequence[str] | None]]
"""Answers with the further hosts that the install may reach, or None to decline."""
OnProgress = Callable[[str, str], None]
"""Gets the step in a creator's words, and the latest line of its output or nothing."""


@contextlib.asynccontextmanager
async def prepare(
    sandbox: ProcessSandbox,
    game: Game,
    out: Path,
    *,
    checkpoint_id: str | None = None,
    sites: Sequence[str] = (),
    ask_to_install: AskToInstall | None = None,
    on_progress: OnProgress = lambda step, line: None,
) -> AsyncIterator[Prepared]:
    """`out` is checked at once, and is never packed. A failed check is only a warning.

    Raises StudioError when there is nothing to export: the build failed, packages are missing, the
    page holds a key, or the game is far past the limits.
    """
    out = await in_thread(check_place, out)
    unsaved: tuple[str, ...] = ()
    if checkpoint_id is not None:
        unsaved = (await in_thread(Checkpoints(game).find, checkpoint_id)).left_out
    async with temporary_folder() as holder:
        async with contextlib.AsyncExitStack() as stack:
            root = await in_thread(game_folder, game.folder)
            inside = out.relative_to(root) if out.is_relative_to(root) else None
            if checkpoint_id is not None or await in_thread(_needs_copy, root):
                on_progress("Copying the game", "")
                root = await stack.enter_async_context(copy_of(sandbox, game, checkpoint_id))
            project = await in_thread(read_project, root)
            if await in_thread(_lacks_packages, root, project) and root != game.folder:
                await install_in_copy(sandbox, game, root, project, ask_to_install, on_progress)
            if project.kind == "scripts":
                on_progress("Building", "")
            try:
                site, page = await build(
                    sandbox, game.folder, root, project, _lines_to(on_progress, "Building")
                )
            except StudioError as error:
                message = without_keys(error.message)
                raise StudioError(message, error.next_step, code=error.code) from None
            on_progress("Choosing the files", "")
            with room_explained():
                own_zip = inside and root / inside
                pack = await in_thread(Pack, root, site, page, holder / "site", own_zip)
            pack.note_unsaved(unsaved)
            on_progress("Playing it as itch.io would", "")
            played = await _play(sandbox, pack, holder / "pictures", sites)
        yield await in_thread(_sum_up, pack, played, sites)


def _needs_copy(folder: Path) -> bool:
    """A plain page is packed straight from the game, so that a huge one is refused quickly."""
    project = read_project(folder)
    return project.kind == "scripts" or _lacks_packages(folder, project)


def _lacks_packages(folder: Path, project: Project) -> bool:
    will_use = project.kind == "page" or project.build is not None
    return will_use and project.needs_packages and not packages_ready(folder, project)


def _lines_to(on_progress: OnProgress, step: str) -> Callable[[str], None]:
    return lambda line: on_progress(step, without_keys(line))


async def install_in_copy(
    sandbox: ProcessSandbox,
    game: Game,
    copy: Path,
    project: Project,
    ask: AskToInstall | None,
    on_progress: OnProgress,
) -> None:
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
    tell = _lines_to(on_progress, step)
    attempt = partial(
        install, sandbox, copy, allowed_hosts=hosts, on_progress=tell, original=game.folder
    )
    try:
        await attempt(plan)
    except StudioError as error:
        if error.code != "lock_outdated":
            raise
        tell(f"{plan.lock_name} does not fit this version, so a copy of it is updated.")
        await attempt(await plan_install(copy, project, update_lock=True))


async def _play(
    sandbox: ProcessSandbox, pack: Pack, pictures: Path, sites: Sequence[str]
) -> Report | StudioError:
    source = PageSource(hosted=True, sites=tuple(sites))
    for plays_left in reversed(range(MAX_PLAYS)):
        try:
            report = await playtest(sandbox, pack.folder, pictures, source=source, size=COVER_SIZE)
        except StudioError as error:
            return error
        with room_explained():
            if not (plays_left and await in_thread(pack.add_from_packages, report.missing)):
                break
    return report


def _sum_up(pack: Pack, played: Report | StudioError, sites: Sequence[str]) -> Prepared:
    report = played if isinstance(played, Report) else None
    warnings = [
        *pack.check(),
        *judge(report, pack.sizes, pack.left_out, pack.needed_but_left_out()),
    ]
    if isinstance(played, StudioError):
        warnings.append(FailedCheck("not_played", played.message))
    shots = {} if report is None or report.blank else _distinct(report.screenshots)
    return Prepared(
        folder=pack.folder,
        files=tuple(sorted(pack.sizes)),
        size=sum(pack.sizes.values()),
        left_out=tuple(pack.left_out),
        mended=tuple(pack.mended),
        warnings=tuple(warnings),
        sites=tuple(pack.sites_named(sites)),
        report=report,
        cover=shots[max(shots, key=len)] if shots else None,  # The largest PNG shows the most.
        screenshots=tuple(shots.values()),
    )


def _distinct(paths: Sequence[str]) -> dict[bytes, Path]:
    return {Path(path).read_bytes(): Path(path) for path in paths}
