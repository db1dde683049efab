"""The first step of an export: copy, build, pack, check and play-test. It saves nothing."""

import contextlib
from collections.abc import AsyncIterator, Sequence
from functools import partial
from pathlib import Path

from studio.base.errors import StudioError
from studio.files.temp_folder import room_explained, temporary_folder
from studio.files.threads import in_thread
from studio.games.access.game_sandbox import GetSandbox
from studio.games.library import game_folder
from studio.runtimes.export_result import FailedCheck, Prepared
from studio.runtimes.interface import ExportRequest
from studio.runtimes.web.build import Built, build, copy_of
from studio.runtimes.web.build.copies import install_in_copy, lines_to
from studio.runtimes.web.export.named_paths import NamedPaths, dropped_by_build, used_texts
from studio.runtimes.web.export.one_file.refusals import refuse_by_code
from studio.runtimes.web.export.pack import Pack
from studio.runtimes.web.export.testing import ExportTest
from studio.runtimes.web.export.warnings import some, warnings_from
from studio.runtimes.web.npm import packages_ready
from studio.runtimes.web.project import Project, read_project
from studio.runtimes.web.secret_scan import without_keys
from studio.sandbox import SetupProblem
from studio.sandbox.host import interpreter


@contextlib.asynccontextmanager
async def prepare(sandbox: GetSandbox, request: ExportRequest) -> AsyncIterator[Prepared]:
    """Copy, build, pack and play-test the game. A failed check is only a warning."""
    game, version, out, on_progress = (
        request.game,
        request.version,
        request.out,
        request.on_progress,
    )
    async with temporary_folder() as holder:
        async with contextlib.AsyncExitStack() as stack:
            root = await in_thread(game_folder, game.folder)
            inside = out.relative_to(root) if out.is_relative_to(root) else None
            if version is not None or await in_thread(_needs_copy, root):
                on_progress("Copying the game", "")
                root = await stack.enter_async_context(copy_of(await sandbox(), game, version))
            project = await in_thread(read_project, root)
            if await in_thread(_lacks_packages, root, project) and root != game.folder:
                await install_in_copy(
                    await sandbox(), game, root, request.ask_to_install, on_progress
                )
            site, page = await _build(sandbox, request, root, project)
            on_progress("Choosing the files", "")
            with room_explained():
                own_zip = inside and root / inside
                pack = await in_thread(
                    partial(Pack, one_file=request.one_file),
                    root,
                    site,
                    page,
                    holder / "site",
                    own_zip,
                )
                pack.note_unsaved(version.left_out if version else ())
                used = await in_thread(used_texts, pack.folder, pack.sizes, pack.page)
                test = await in_thread(ExportTest, request, root, project, pack, holder)
                if request.one_file:
                    await in_thread(refuse_by_code, used, pack.sizes, pack.page)
                    await in_thread(test.pack_one_file)
            where = "from the one file" if request.one_file else "as itch.io would"
            unplayed = ""
            if request.is_tested or (project.kind == "page" and project.needs_packages):
                on_progress(f"Playing it {where}", "")
                unplayed = await _run(sandbox, test)
            is_built = project.kind == "scripts"
            dropped = await in_thread(dropped_by_build, root, site if is_built else root)
        named = await in_thread(NamedPaths, used, pack.sizes, pack.page, dropped)
        yield await in_thread(_sum_up, request, pack, test, named, unplayed)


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


async def _run(get_sandbox: GetSandbox, test: ExportTest) -> str:
    """Run the test, and say why if it could not be run."""
    try:
        sandbox = await get_sandbox()
    except SetupProblem as problem:
        if not interpreter.through_wsl():
            return f"The export could not be play-tested. {problem.title}."
        sandbox = None  # On Windows a play-test never runs in WSL.
    try:
        await test.run(sandbox)
    except StudioError as error:
        if error.code in ("not_one_file", "too_big"):
            raise
        return error.message
    return ""


def _sum_up(
    request: ExportRequest, pack: Pack, test: ExportTest, named: NamedPaths, unplayed: str
) -> Prepared:
    report, needed = test.report, pack.needed_but_left_out()
    known = [
        *pack.sizes,
        *(each.path for each in pack.left_out),
        *(report.missing if report else ()),
    ]
    lacking = list(named.problems(known))
    warnings = [
        *pack.check(),
        *warnings_from(report, pack.sizes, pack.left_out, needed, one_file=request.one_file),
        *(
            warning
            for code in ("missing_file", "local_address")
            for warning in some(
                code, [w.message for w in lacking if w.code == code], "paths lead nowhere"
            )
        ),
        *test.differences,
        *([FailedCheck("not_played", unplayed)] if unplayed else ()),
    ]
    shots = {} if report is None or report.blank else _distinct(report.screenshots)
    return Prepared(
        folder=pack.folder,
        files=tuple(sorted(pack.sizes)),
        size=sum(pack.sizes.values()),
        left_out=tuple(pack.left_out),
        mended=tuple(pack.mended),
        warnings=tuple(dict.fromkeys(warnings)),
        sites=tuple(pack.sites_named(request.sites)),
        report=report,
        cover=shots[max(shots, key=len)] if shots else None,  # The largest PNG shows the most.
        screenshots=tuple(shots.values()),
        one_file=test.one_file,
        needs_isolation=test.needs_isolation,
    )


def _distinct(paths: Sequence[str]) -> dict[bytes, Path]:
    return {Path(path).read_bytes(): Path(path) for path in paths}
