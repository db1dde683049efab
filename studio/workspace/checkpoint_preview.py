"""Gets an earlier version of a game ready to be played, in a copy with a localhost of its own."""

import contextlib
from collections.abc import AsyncIterator, Sequence

from msgspec.structs import replace

from studio.files.threads import in_thread
from studio.runtimes.web.build import copy_of
from studio.runtimes.web.dev_server.script_runner import (
    PreviewTarget,
    ScriptRunner,
    playable_project,
)
from studio.runtimes.web.export.preparation import OnProgress, install_in_copy
from studio.runtimes.web.npm import InstallPlan, packages_ready
from studio.runtimes.web.preview.source import PageSource
from studio.runtimes.web.project import read_project
from studio.workspace.workspace import Workspace


@contextlib.asynccontextmanager
async def earlier_version(
    workspace: Workspace, checkpoint_id: str, on_progress: OnProgress, *, download: bool = False
) -> AsyncIterator[PreviewTarget]:
    """Its scripts end, and the copy is removed, on every way out.

    Raises StudioError; `packages_missing` if it needs packages and may not `download` them.
    """
    game = workspace.game
    async with contextlib.AsyncExitStack() as stack:
        on_progress("Copying this version", "")
        own = await workspace.sandbox()
        copy = await stack.enter_async_context(copy_of(own, game, checkpoint_id))
        project = await in_thread(read_project, copy)
        if download and not await in_thread(packages_ready, copy, project):
            await install_in_copy(own, game, copy, project, _only_the_registry, on_progress)
        project = await in_thread(playable_project, copy)
        showing = PreviewTarget(copy, PageSource(project.page))
        if project.kind != "page":
            step = "Starting this version" if project.dev else "Building this version"
            on_progress(step, "")
            sandbox = await stack.enter_async_context(await workspace.sandbox_for_copy(copy))
            playable = ScriptRunner(
                sandbox, game._replace(folder=copy), lambda line: on_progress(step, line)
            )
            stack.push_async_callback(playable.close)
            showing = await playable.showing(project)
        yield showing._replace(source=replace(showing.source, sites=workspace.sites()))


async def _only_the_registry(plan: InstallPlan) -> Sequence[str]:
    return ()
