"""Records the steps that an external agent takes with its own tools."""

import asyncio
import contextlib
import os
import re
from collections.abc import Callable
from pathlib import Path

from studio.base.errors import StudioError
from studio.base.text import whole_text
from studio.engines.tools.registry import TOOLS
from studio.games.access.game_sandbox import GameSandbox
from studio.games.access.step_recorder import RecordedStep, StepRecorder
from studio.games.access.unsaved_paths import UnsavedPaths, relative_path
from studio.games.checkpoints import Scope
from studio.guard.access_prompt import Refusal
from studio.guard.tool_guard import ToolIntent

_MAY_DETACH = re.compile(r"(?<![&<>|])&(?![&>])|\b(?:nohup|setsid|disown|coproc)\b")


class ExternalSteps:
    """The writing steps of one agent's run. Call `open`, and `close` once its process has gone.

    A step is open from the studio's leave until the agent reports its end. One that may have left a
    process behind stays open until `close`. Between them the game is recorded too, since the
    agent's process can write at any time.
    """

    def __init__(
        self,
        recorder: StepRecorder,
        sandbox: GameSandbox,
        game: Path,
        find_orphans: Callable[[], set[int]],
        *,
        always_asks: bool,
    ) -> None:
        self._recorder, self._sandbox, self._game = recorder, sandbox, game
        self._find_orphans, self._always_asks = find_orphans, always_asks
        self._open: dict[str, RecordedStep] = {}
        self._unasked: dict[str, asyncio.Task[None]] = {}
        self._lasting: RecordedStep | None = None
        self._detaching: set[str] = set()
        self._orphans_before: dict[str, set[int]] = {}
        self._between = recorder.creators_step()
        self._is_closed = False

    async def open(self) -> None:
        await self._between.begin()

    def announced(self, key: str, tool: str) -> None:
        """Open a step that may be running already, as this agent does not always ask first."""
        if not self._always_asks and self._is_new(key, tool):
            self._open[key] = step = self._recorder.step()
            self._unasked[key] = asyncio.create_task(_begin_unasked(step))

    async def asked(self, key: str) -> None:
        """Note that a step has not run yet, since the agent is asking for leave."""
        if beginning := self._unasked.get(key):
            beginning.cancel()  # It need not begin, if it has not yet.
            await self._end_now(key, has_run=False)

    async def begin(self, key: str, intent: ToolIntent) -> None:
        """Save the game for a step that has leave. Raise Refusal; or StudioError, to end it all."""
        if not self._is_new(key, intent.tool):
            return
        path = None if intent.command else relative_path(self._game, intent.path)
        # Any other agent's "edit" may be a move, or the deletion of a whole folder.
        is_one_file = path and self._always_asks and not os.path.isdir(self._game / path)
        self._open[key] = step = self._recorder.step(Scope(path) if path and is_one_file else None)
        await step.begin()
        if path and (why := UnsavedPaths(self._game, step.left_out).why(path)):
            await self.end(key)
            raise Refusal(why)
        if not is_one_file:
            self._check_nothing_is_exposed(step)
        if intent.command:
            self._orphans_before[key] = self._find_orphans()
            if _MAY_DETACH.search(intent.command):
                self._detaching.add(key)

    async def end(self, key: str, *, goes_on: bool = False) -> RecordedStep | None:
        """Record a step, and return it. If it `goes_on`, its process is still running."""
        if (before := self._orphans_before.pop(key, None)) is not None:
            goes_on = goes_on or bool(self._find_orphans() - before)
        if step := self._take(key):
            if (goes_on or key in self._detaching) and not (self._lasting or self._is_closed):
                self._lasting = step
            else:
                await step.end()
        return step

    async def close(self) -> None:
        self._is_closed = True
        async with contextlib.AsyncExitStack() as stack:
            stack.push_async_callback(self._between.end)
            if self._lasting:
                stack.push_async_callback(self._lasting.end)
            for key in self._open:
                stack.push_async_callback(self._end_now, key)

    def _is_new(self, key: str, tool: str) -> bool:
        return _may_write(tool) and key not in self._open and not self._is_closed

    async def _end_now(self, key: str, *, has_run: bool = True) -> None:
        if step := self._take(key):
            await step.end(has_run=has_run)

    def _take(self, key: str) -> RecordedStep | None:
        """Remove a step from the open ones. If it is still beginning, its `end` waits for that."""
        self._unasked.pop(key, None)
        return self._open.pop(key, None)

    def _check_nothing_is_exposed(self, step: RecordedStep) -> None:
        """End the agent if something that cannot be saved has appeared since its process began."""
        for each in step.left_out:
            if each.is_read_only and not self._sandbox.unsaved_at_spawn.covers(each.path):
                raise StudioError(
                    f"The agent was stopped to protect {whole_text(each.path)}, which is new and "
                    f"which checkpoints cannot hold: {each.why}.",
                    "Its work so far is kept. Say “carry on”, and that will be read-only to it.",
                    code="rules_changed",
                )


async def _begin_unasked(step: RecordedStep) -> None:
    with contextlib.suppress(StudioError):  # It is too late to refuse.
        await step.begin(has_begun=True)


def _may_write(tool: str) -> bool:
    """Tell whether a step of this kind can change the game. One of an unknown kind can."""
    return tool not in TOOLS or TOOLS[tool].writes_files
