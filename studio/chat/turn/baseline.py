"""How the game played before the agent's work, against which a fault is new or old."""

import asyncio
import contextlib
from collections.abc import Sequence
from functools import partial

from studio.base import events
from studio.base.errors import StudioError
from studio.base.playtest import Report
from studio.base.temp_files import temporary_directory
from studio.games.checkpoints import Checkpoint
from studio.runtimes.web.build import copy_of
from studio.runtimes.web.dev_server.playtest import playtest_when_ready
from studio.runtimes.web.dev_server.script_runner import (
    PreviewTarget,
    ScriptRunner,
    playable_project,
)
from studio.runtimes.web.preview.source import PageSource
from studio.workspace.workspace import Workspace


class Baseline:
    """It is found out only if something is wrong, as that can take a play-test of its own."""

    def __init__(
        self, workspace: Workspace, checkpoint: Checkpoint, history: Sequence[events.Event]
    ) -> None:
        self._workspace, self._checkpoint = workspace, checkpoint
        self._report = last_report(history, checkpoint)
        self._known = self._report is not None

    async def report(self) -> Report | None:
        """None if there was no game."""
        if not self._known:
            self._report = await _play_checkpoint(self._workspace, self._checkpoint.id)
            self._known = True
        return self._report


async def _play_checkpoint(workspace: Workspace, checkpoint_id: str) -> Report | None:
    """In a copy, with a localhost of its own. None if it cannot be played. Keeps no picture."""
    async with contextlib.AsyncExitStack() as stack:
        enter = stack.enter_async_context
        copy = await enter(copy_of(await workspace.sandbox(), workspace.game, checkpoint_id))
        try:
            project = await asyncio.to_thread(playable_project, copy)
        except StudioError:
            return None
        sandbox = await enter(await workspace.sandbox_for_copy(copy))
        playable = ScriptRunner(sandbox, workspace.game._replace(folder=copy))
        stack.push_async_callback(playable.close)

        async def as_it_stands() -> PreviewTarget:
            return PreviewTarget(copy, PageSource(project.page))

        get_ready = as_it_stands if project.kind == "page" else partial(playable.showing, project)
        pictures = stack.enter_context(temporary_directory())
        return await playtest_when_ready(sandbox, get_ready, workspace.sites(), pictures)


def last_report(history: Sequence[events.Event], checkpoint: Checkpoint) -> Report | None:
    played = (event for event in reversed(history) if isinstance(event, events.Playtested))
    return next((event.report for event in played if event.content == checkpoint.content), None)


def unchecked_since(history: Sequence[events.Event]) -> str | None:
    """The opening checkpoint of the turns just before this one that stopped with work half done."""
    since, changed = None, False
    for event in reversed(history):
        match event:
            case events.Rewound() | events.TurnFinished(status="completed"):
                break
            case events.Checkpointed(changed=True) | events.TurnFinished(status="interrupted"):
                changed = True
            case events.Checkpointed(moment="before") if changed:
                since, changed = event.id, False
    return since
