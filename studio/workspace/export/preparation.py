"""The first step of an export: has the game's runtime build and check it. It saves nothing."""

import contextlib
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager
from functools import partial
from pathlib import Path

from studio.base.errors import StudioError
from studio.base.records.checks import CheckRun
from studio.files.threads import in_thread
from studio.runtimes.detect import BROWSER
from studio.runtimes.export_result import Prepared
from studio.runtimes.interface import (
    AskToInstall,
    ExportRequest,
    ExportTarget,
    OnProgress,
    SavedVersion,
)
from studio.workspace.checkpoint_preview import open_copy, saved_version
from studio.workspace.checks.running import checks_of
from studio.workspace.export.writer import check_not_the_games_own, check_place, is_one_file
from studio.workspace.workspace import Workspace


@contextlib.asynccontextmanager
async def prepare(
    workspace: Workspace,
    out: Path,
    *,
    checkpoint_id: str | None = None,
    target: ExportTarget = "web",
    ask_to_install: AskToInstall | None = None,
    on_progress: OnProgress = lambda step, line: None,
    is_tested: bool = True,
) -> AsyncIterator[Prepared]:
    """Check that `out` can be written, then get the files ready. A failed check is only a warning.

    A name that ends in .html asks for one file. Raises StudioError when there is nothing to export:
    the build failed, packages are missing, the page holds a key, the game is far past the limits,
    or it cannot be one file.
    """
    game, out = workspace.game, await in_thread(check_place, out)
    runtime = workspace.runtime
    if target != "web" and (is_one_file(out) or not runtime.needs.to_export):
        raise StudioError(
            "Only a Godot game can be exported as a program, and only as a zip.",
            "Export it for the web.",
            code="not_written",
        )

    def export_site(site: SavedVersion) -> AbstractAsyncContextManager[Prepared]:
        return BROWSER.export(workspace.sandboxes.main, request._replace(version=site))

    request = ExportRequest(
        game=game,
        version=None if checkpoint_id is None else await saved_version(game, checkpoint_id),
        out=out,
        sites=workspace.access.sites(),
        ask_to_install=ask_to_install,
        on_progress=on_progress,
        one_file=is_one_file(out),
        read_checks=partial(_read_checks, workspace),
        open_copy=partial(open_copy, workspace),
        target=target,
        export_site=export_site,
        is_tested=is_tested,
    )
    await in_thread(check_not_the_games_own, out, game.folder)
    async with runtime.export(workspace.sandboxes.main, request) as prepared:
        yield prepared


async def _read_checks(workspace: Workspace, folder: Path) -> list[CheckRun]:
    checks = await checks_of(workspace, folder)
    whole = (name for name in checks.names if checks.too_big.isdisjoint(checks.source_of(name)))
    return [CheckRun(name, checks.files) for name in whole]
