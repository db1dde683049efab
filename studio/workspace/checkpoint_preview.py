"""Runs an earlier version of a game, in a copy with a localhost of its own."""

import contextlib
from collections.abc import AsyncIterator
from functools import partial
from pathlib import Path

from studio.base.errors import StudioError
from studio.base.records.playtest import Report
from studio.base.temp_files import temporary_directory
from studio.files.threads import in_thread
from studio.games.access.game_sandbox import GameSandbox
from studio.games.library import Game
from studio.runtimes.detect import checkpoints_of, runtime_for
from studio.runtimes.failed_start import report_of_failed_start
from studio.runtimes.interface import OnProgress, SavedVersion
from studio.runtimes.session import GameScript, Printed, Session, SessionHost
from studio.workspace.workspace import Workspace

NOTHING_TO_PLAY = ("no_page", "other_engine", "bad_manifest", "packages_missing")


async def saved_version(game: Game, checkpoint_id: str) -> SavedVersion:
    checkpoints = checkpoints_of(game)
    checkpoint = await in_thread(checkpoints.find, checkpoint_id)
    return SavedVersion(partial(checkpoints.copy_to, checkpoint.id), checkpoint.left_out)


@contextlib.asynccontextmanager
async def open_checkpoint(
    workspace: Workspace,
    checkpoint_id: str,
    on_progress: OnProgress = lambda step, line: None,
    *,
    download: bool = False,
) -> AsyncIterator[Session]:
    """Open a session on a copy of a checkpoint. Its scripts and the copy go on every way out.

    Unless it may `download`, a version whose packages are not at hand raises `packages_missing`.
    """
    async with contextlib.AsyncExitStack() as stack:
        on_progress("Copying this version", "")
        main = await workspace.sandboxes.main()
        version = await saved_version(workspace.game, checkpoint_id)
        copy = await stack.enter_async_context(
            workspace.runtime.copy(main, workspace.game, version, on_progress, download=download)
        )
        yield await stack.enter_async_context(open_copy(workspace, copy, on_progress))


@contextlib.asynccontextmanager
async def open_copy(
    workspace: Workspace, copy: Path, on_progress: OnProgress = lambda step, line: None
) -> AsyncIterator[Session]:
    """Open a session on a copy of the game, in a sandbox of its own."""
    async with contextlib.AsyncExitStack() as stack:
        made: GameSandbox | None = None
        # Entered now, so that a sandbox that is made later still closes after the session.
        closing = await stack.enter_async_context(contextlib.AsyncExitStack())

        async def sandbox() -> GameSandbox:
            nonlocal made
            if made is None:
                made = await workspace.sandboxes.create_for_copy(copy)
                closing.push_async_callback(made.close)
            return made

        step = ""

        def before_scripts(script: GameScript) -> None:
            nonlocal step
            step = "Building this version" if script.builds else "Starting this version"
            on_progress(step, "")

        def on_event(event: object) -> None:
            if isinstance(event, Printed):
                on_progress(step, event.line)

        host = SessionHost(workspace.access, sandbox, before_scripts, on_event)
        session = runtime_for(copy).open(copy, host)
        stack.push_async_callback(session.close)
        yield session


async def playtest_checkpoint(workspace: Workspace, checkpoint_id: str) -> Report | None:
    """Play-test a checkpoint, and keep no picture. Return None if it holds nothing to play."""
    async with open_checkpoint(workspace, checkpoint_id) as session:
        try:
            target = await session.start()
        except StudioError as error:
            if error.code in NOTHING_TO_PLAY:
                return None
            return report_of_failed_start(error)
        with temporary_directory() as pictures:
            return await session.play(target, pictures, ())
