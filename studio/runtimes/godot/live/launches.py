"""Starts the runs of one game for the Play tab. One may be started before it is wanted."""

import contextlib
from collections.abc import AsyncIterator
from pathlib import Path

from studio.runtimes.godot.live.run import LiveRun, live_run
from studio.runtimes.godot.target import GodotTarget


class Launches:
    def __init__(self, saves: Path | None) -> None:
        self._saves = saves
        self._early: tuple[GodotTarget, LiveRun] | None = None
        self._cleanup = contextlib.AsyncExitStack()

    async def start_early(self, target: GodotTarget) -> None:
        """Start a game that stops after its first frame, and waits there for `run`."""
        if self._waiting_for(target):
            return
        await self.close()
        run = await self._cleanup.enter_async_context(live_run(target, self._saves))
        run.order("pause", True)
        self._early = target, run

    @contextlib.asynccontextmanager
    async def run(self, target: GodotTarget) -> AsyncIterator[LiveRun]:
        """Yield the early run if it is of this target, or a new one. It ends with the block."""
        early, self._early = self._waiting_for(target), None
        async with self._cleanup.pop_all():
            if early:
                yield early
                return
        async with live_run(target, self._saves) as run:
            yield run

    async def close(self) -> None:
        """End an early run that nobody has taken."""
        self._early = None
        await self._cleanup.aclose()

    def _waiting_for(self, target: GodotTarget) -> LiveRun | None:
        early = self._early
        return early[1] if early and early[0] == target and early[1].is_running else None
