"""Saves the game before anything can change it, and marks which changes are the agent's."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Sequence
from functools import partial
from typing import Any

from studio.games.checkpoints import AgentStep, Checkpoints, LeftOut, Scope
from studio.sandbox.host.cancellation import uninterrupted


class RecordedStep:
    """One step of the agent's. Call `end` after `begin`, even if that fails or is canceled."""

    def __init__(self, checkpoints: Checkpoints, scope: Scope | None) -> None:
        self._checkpoints, self._scope = checkpoints, scope
        self._running: AgentStep | None = None

    @property
    def left_out(self) -> Sequence[LeftOut]:
        return self._running.left_out if self._running else ()

    async def begin(self, *, has_begun: bool = False) -> None:
        """Begin as `Checkpoints.begin_step` does. Raises StudioError."""

        def begin() -> None:
            self._running = self._checkpoints.begin_step(self._scope, has_begun=has_begun)

        await uninterrupted(asyncio.to_thread(begin))

    async def end(self, *, has_run: bool = True) -> None:
        running, self._running = self._running, None
        if running:
            await uninterrupted(asyncio.to_thread(partial(running.end, has_run=has_run)))


class StepRecorder:
    """Records one game's steps. Steps may overlap."""

    def __init__(self, checkpoints: Checkpoints) -> None:
        self._checkpoints = checkpoints
        self._by_task: dict[asyncio.Task[Any] | None, RecordedStep] = {}

    def step(self, scope: Scope | None = None) -> RecordedStep:
        """Make a step that can change what is in its `scope`, or with none any file."""
        return RecordedStep(self._checkpoints, scope)

    @contextlib.asynccontextmanager
    async def agents(self, scope: Scope | None = None) -> AsyncIterator[None]:
        """Save the creator's changes, and count those made during the block as the agent's."""
        task, step = asyncio.current_task(), self.step(scope)
        outer, self._by_task[task] = self._by_task.get(task), step
        try:
            await step.begin()
            yield
        finally:
            del self._by_task[task]
            if outer:
                self._by_task[task] = outer
            await step.end()

    @contextlib.asynccontextmanager
    async def paused(self) -> AsyncIterator[None]:
        """End this task's step, if it has one, while the block waits for the creator."""
        if step := self._by_task.get(asyncio.current_task()):
            await step.end()
        yield
        if step:
            await step.begin()

    async def before_run(self) -> Sequence[LeftOut]:
        """See that the game is saved, and list what cannot be. Raises StudioError."""
        if step := self._by_task.get(asyncio.current_task()):
            return step.left_out
        return await uninterrupted(asyncio.to_thread(self._checkpoints.save_creators_changes))
