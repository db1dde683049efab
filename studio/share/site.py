"""Gets the files of an export ready for a phone or a host, with no zip to save."""

import contextlib
from collections.abc import AsyncIterator

from studio.files.temp_folder import temporary_folder
from studio.runtimes.export_result import Prepared
from studio.runtimes.interface import AskToInstall, OnProgress
from studio.workspace.export.preparation import prepare
from studio.workspace.workspace import Workspace


@contextlib.asynccontextmanager
async def prepare_site(
    workspace: Workspace,
    *,
    checkpoint_id: str | None = None,
    ask_to_install: AskToInstall | None = None,
    on_progress: OnProgress = lambda step, line: None,
    is_tested: bool = True,
) -> AsyncIterator[Prepared]:
    """Build and check the game as an export does. The files are a copy, kept for the block."""
    async with (
        temporary_folder() as unused,
        prepare(
            workspace,
            unused / "game.zip",
            checkpoint_id=checkpoint_id,
            target="web",
            ask_to_install=ask_to_install,
            on_progress=on_progress,
            is_tested=is_tested,
        ) as prepared,
    ):
        yield prepared
