"""The first step of an export: has the game's runtime build and check it. It saves nothing."""

import contextlib
from collections.abc import AsyncIterator, Sequence
from pathlib import Path

from studio.files.threads import in_thread
from studio.games.access.game_sandbox import GetSandbox
from studio.games.library import Game
from studio.runtimes.detect import runtime_for
from studio.runtimes.export_result import Prepared
from studio.runtimes.interface import AskToInstall, ExportRequest, OnProgress
from studio.workspace.checkpoint_preview import saved_version
from studio.workspace.export.zip_writer import check_place


@contextlib.asynccontextmanager
async def prepare(
    sandbox: GetSandbox,
    game: Game,
    out: Path,
    *,
    checkpoint_id: str | None = None,
    sites: Sequence[str] = (),
    ask_to_install: AskToInstall | None = None,
    on_progress: OnProgress = lambda step, line: None,
) -> AsyncIterator[Prepared]:
    """Check that `out` can be written, then get the files ready. A failed check is only a warning.

    Raises StudioError when there is nothing to export: the build failed, packages are missing, the
    page holds a key, or the game is far past the limits.
    """
    out = await in_thread(check_place, out)
    version = None if checkpoint_id is None else await saved_version(game, checkpoint_id)
    request = ExportRequest(game, version, out, sites, ask_to_install, on_progress)
    async with runtime_for(game.folder).export(sandbox, request) as prepared:
        yield prepared
