"""Saves the game before anything can change it, and marks which changes are the agent's."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Sequence
from functools import partial
from typing import Any

from studio.games.checkpoints import AgentStep, Checkpoints, LeftOut, Scope
from studio.games.checkpoints.scan import Scan
from studio.sandbox.host.cancellation import uninterrupted


class RecordedStep:
    """One step. Call `end` after `begin`, even if that fails, is canceled or has not finished."""

    def __init__(self, begin: Callable[..., AgentStep]) -> None:
        self._begin = begin
        self._running: AgentStep | None = None
        self._one_at_a_time = asyncio.Lock()
        self.scans: list[Scan] = []
        """The scans before and after each time that it ran and changed something."""

    @property
    def left_out(self) -> Sequence[LeftOut]:
        return self._running.left_out if self._running else ()

    async def begin(self, **options: bool) -> None:
        """Begin as `Checkpoints.begin_step` does. Raises StudioError."""

        def begin() -> None:
            self._running = self._begin(**options)

        async with self._one_at_a_time:
            await uninterrupted(asyncio.to_thread(begin))

    async def end(self, *, has_run: bool = True) -> None:
        async def end() -> None:
            async with self._one_at_a_time:
                running, self._running = self._running, None
                if running:
                    await asyncio.to_thread(running.end, has_run=has_run)
                    scans = list(filter(None, running.scans))
                    if len({each.snapshot.tree for each in scans}) == 2:
                        self.scans += scans

        await uninterrupted(end())


class StepRecorder:
    """Records one game's steps. Steps may overlap."""

    def __init__(self, checkpoints: Checkpoints) -> None:
        self.checkpoints = checkpoints
        self._by_task: dict[asyncio.Task[Any] | None, RecordedStep] = {}

    def step(self, scope: Scope | None = None) -> RecordedStep:
        """Make a step that can change what is in its `scope`, or with none any file."""
        return RecordedStep(partial(self.checkpoints.begin_step, scope))

    def creators_step(self) -> RecordedStep:
        """Make a step whose changes count as the creator's."""
        return RecordedStep(self.checkpoints.begin_creators_step)

    @contextlib.asynccontextmanager
    async def for_run(self) -> AsyncIterator[Sequence[LeftOut]]:
        """Keep a step open for a run: this task's, or else one of the creator's.

        It yields what cannot be saved.
        """
        if step := self._by_task.get(asyncio.current_task()):
            yield step.left_out
            return
        step = self.creators_step()
        try:
            await step.begin()
            yield step.left_out
        finally:
            await step.end()

    @contextlib.asynccontextmanager
    async def agents(self, scope: Scope | None = None) -> AsyncIterator[RecordedStep]:
        """Save the creator's changes, and count those made during the block as the agent's."""
        task, step = asyncio.current_task(), self.step(scope)
        outer, self._by_task[task] = self._by_task.get(task), step
        try:
            await step.begin()
            yield step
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
        return await uninterrupted(asyncio.to_thread(self.checkpoints.save_creators_changes))
