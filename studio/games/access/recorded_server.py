"""Saves what a dev server is about to change, and marks which changes are its own."""

import asyncio
import contextlib
from collections.abc import Sequence
from pathlib import Path

from studio.base.errors import StudioError
from studio.games.access.step_recorder import StepRecorder
from studio.games.access.unsaved_paths import UnsavedPaths
from studio.games.checkpoints import LeftOut, Scope
from studio.sandbox.host.cancellation import uninterrupted


class RecordedServer:
    """One run of a dev server. Make one call at a time, and `end` once its processes have gone."""

    def __init__(self, game: Path, recorder: StepRecorder) -> None:
        self._game, self._recorder = game, recorder
        self._step = recorder.checkpoints.begin_server()
        self._in_its_place = contextlib.AsyncExitStack()

    async def take(self, paths: Sequence[str]) -> None:
        """Let the server change these paths, or raise a StudioError that says why it may not."""

        def check(left_out: Sequence[LeftOut]) -> None:
            for why in filter(None, map(UnsavedPaths(self._game, left_out).why, paths)):
                raise StudioError(why)

        await uninterrupted(asyncio.to_thread(self._step.take, paths, check))

    async def release(self, paths: Sequence[str]) -> None:
        await uninterrupted(asyncio.to_thread(self._step.release, paths))

    async def go_unsupervised(self, bundles: Sequence[Scope]) -> None:
        """Record a server that cannot ask as a command of the creator's, but for its bundles."""
        await self._in_its_place.aclose()
        for step in (self._recorder.creators_step(), *map(self._recorder.step, bundles)):
            self._in_its_place.push_async_callback(step.end)
            await step.begin()

    async def end(self) -> None:
        async with self._in_its_place:
            await uninterrupted(asyncio.to_thread(self._step.end))
