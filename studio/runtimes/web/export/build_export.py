"""The first step of an export: copy, build, pack, check and play-test. It saves nothing."""

import contextlib
from collections.abc import AsyncIterator, Sequence
from pathlib import Path

from studio.base.errors import StudioError
from studio.base.playtest import Report
from studio.files.temp_folder import room_explained, temporary_folder
from studio.files.threads import in_thread
from studio.games.access.game_sandbox import GetSandbox
from studio.games.library import game_folder
from studio.runtimes.export_result import FailedCheck, Prepared
from studio.runtimes.interface import ExportRequest
from studio.runtimes.web.build import Built, build, copy_of
from studio.runtimes.web.build.copies import install_in_copy, lines_to
from studio.runtimes.web.export.pack import Pack
from studio.runtimes.web.export.warnings import warnings_from
from studio.runtimes.web.npm import packages_ready
from studio.runtimes.web.playtest.runner import playtest
from studio.runtimes.web.preview.source import PageSource
from studio.runtimes.web.project import Project, read_project
from studio.runtimes.web.secret_scan import without_keys
from studio.sandbox import SetupProblem
from studio.sandbox.host import interpreter

COVER_SIZE = (630, 500)  # What itch.io recommends.
MAX_PLAYS = 4  # A package's file, once supplied, may ask for others.


@contextlib.asynccontextmanager
async def prepare(sandbox: GetSandbox, request: ExportRequest) -> AsyncIterator[Prepared]:
    """Copy, build, pack and play-test the game. A failed check is only a warning."""
    game, version, out, sites, ask_to_install, on_progress = request
    async with temporary_folder() as holder:
        async with contextlib.AsyncExitStack() as stack:
            root = await in_thread(game_folder, game.folder)
            inside = out.relative_to(root) if out.is_relative_to(root) else None
            if version is not None or await in_thread(_needs_copy, root):
                on_progress("Copying the game", "")
                root = await stack.enter_async_context(copy_of(await sandbox(), game, version))
            project = await in_thread(read_project, root)
            if await in_thread(_lacks_packages, root, project) and root != game.folder:
                await install_in_copy(await sandbox(), game, root, ask_to_install, on_progress)
            site, page = await _build(sandbox, request, root, project)
            on_progress("Choosing the files", "")
            with room_explained():
                own_zip = inside and root / inside
                pack = await in_thread(Pack, root, site, page, holder / "site", own_zip)
            pack.note_unsaved(version.left_out if version else ())
            on_progress("Playing it as itch.io would", "")
            played = await _play(sandbox, pack, holder / "pictures", sites)
        yield await in_thread(_sum_up, pack, played, sites)


def _needs_copy(folder: Path) -> bool:
    """Whether to work in a copy. A plain page needs none, so a huge one is refused quickly."""
    project = read_project(folder)
    return project.kind == "scripts" or _lacks_packages(folder, project)


def _lacks_packages(folder: Path, project: Project) -> bool:
    will_use = project.kind == "page" or project.build is not None
    return will_use and project.needs_packages and not packages_ready(folder, project)


async def _build(
    sandbox: GetSandbox, request: ExportRequest, root: Path, project: Project
) -> Built:
    if project.kind == "page":
        return Built(root, project.page)
    if project.kind == "scripts":
        request.on_progress("Building", "")
    on_line = lines_to(request.on_progress, "Building")
    try:
        return await build(await sandbox(), request.game.folder, root, project, on_line)
    except StudioError as error:
        raise StudioError(without_keys(error.message), error.next_step, code=error.code) from None


async def _play(
    get_sandbox: GetSandbox, pack: Pack, pictures: Path, sites: Sequence[str]
) -> Report | StudioError:
    try:
        sandbox = await get_sandbox()
    except SetupProblem as problem:
        if not interpreter.through_wsl():
            return StudioError(f"The export could not be play-tested. {problem.title}.")
        sandbox = None  # On Windows a play-test never runs in WSL.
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
        *warnings_from(report, pack.sizes, pack.left_out, pack.needed_but_left_out()),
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
