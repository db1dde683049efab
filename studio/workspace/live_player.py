"""The one game that an agent plays step by step during a turn."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from pathlib import Path
from typing import NamedTuple

from studio.base.records.play import Device, StepResult
from studio.files.threads import in_thread
from studio.runtimes.session import Player
from studio.workspace.played_files import fingerprint
from studio.workspace.workspace import Workspace


class PlayState(NamedTuple):
    player: Player
    started: StepResult | None
    """How the game stands after loading, if it has just been started."""
    was_outdated: bool
    """Whether it started again unasked, because its files have changed."""


class LivePlayer:
    """Starts nothing until it is used, and never goes on with a game whose files have changed."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._one_at_a_time = asyncio.Lock()
        self._process = contextlib.AsyncExitStack()
        self._player: Player | None = None
        self._started_for: object = None
        self._files = 0
        self.device: Device = "desktop"
        self.last: StepResult | None = None
        """The latest result, which its user keeps. None while no game runs."""

    @contextlib.asynccontextmanager
    async def playing(
        self, pictures: Path, *, restart: bool, device: Device | None
    ) -> AsyncIterator[PlayState]:
        """Have the game to oneself. If the block is cut short, the game ends."""
        async with self._one_at_a_time:
            try:
                yield await self._prepare(pictures, restart, device or self.device)
            except BaseException:
                await self.close()
                raise

    async def close(self) -> None:
        self._player = self.last = None
        await self._process.aclose()

    async def _prepare(self, pictures: Path, restart: bool, device: Device) -> PlayState:
        workspace = self._workspace
        files = await in_thread(fingerprint, workspace.game.folder)
        session, target = await workspace.live.ready_to_play()
        wanted = (target, workspace.access.restrictions(), await workspace.sandboxes.main())
        is_running = self.last is not None and not self.last.is_over
        goes_on = is_running and not restart and device == self.device
        is_outdated = (files, wanted) != (self._files, self._started_for)
        if self._player is None or wanted != self._started_for:
            await self.close()
            self._player = await self._process.enter_async_context(session.player(target))
        if goes_on and not is_outdated:
            return PlayState(self._player, None, False)
        self._files, self._started_for, self.device, self.last = files, wanted, device, None
        return PlayState(self._player, await self._player.start(device, pictures), goes_on)
