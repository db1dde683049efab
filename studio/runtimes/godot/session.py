"""One Godot game: its working copy, and the runs of the probe on it."""

import asyncio
import contextlib
from collections.abc import Callable, Sequence
from pathlib import Path

from studio.base.records.checks import CheckResult, CheckRun
from studio.base.records.playtest import Move, Report
from studio.runtimes.godot.checks import run_checks
from studio.runtimes.godot.launch import find_godot
from studio.runtimes.godot.player import GodotPlayer
from studio.runtimes.godot.playtest.run import playtest
from studio.runtimes.godot.project import check_version, playable_project
from studio.runtimes.godot.starter_copy import is_untouched_starter, starter_target
from studio.runtimes.godot.target import GodotTarget
from studio.runtimes.godot.working_copy import WorkingCopy
from studio.runtimes.session import Player, PreviewTarget, SessionHost


class GodotSession:
    runs_scripts = False
    """Each run of Godot ends with the call or the view that started it."""

    def __init__(self, folder: Path, host: SessionHost) -> None:
        self._folder, self._host, self._game = folder, host, host.access.game
        self._copy: WorkingCopy | None = None
        self._cleanup = contextlib.AsyncExitStack()

    async def start(self, *, on_stage: bool = False) -> GodotTarget:
        self._game.check_there()
        project = await asyncio.to_thread(playable_project, self._folder)
        launcher = await find_godot(await self._host.sandbox(), self._game.folder)
        check_version(project, launcher.version)
        if on_stage and await asyncio.to_thread(is_untouched_starter, self._folder):
            return await asyncio.to_thread(starter_target, launcher, self._game.id)
        if self._folder == self._game.folder:
            self._copy = WorkingCopy.of_game(self._game.id)
        elif self._copy is None:
            other = WorkingCopy.temporary(self._game.id)
            self._copy = await self._cleanup.enter_async_context(other)
        hidden = self._host.access.restrictions().hidden_in(self._game.folder)
        await self._copy.update(launcher, self._folder, hidden)
        return GodotTarget(launcher, self._copy.folder, project)

    async def check_can_play(self) -> None:
        """Do nothing: on every system the game runs in its sandbox."""

    async def play(self, target: PreviewTarget, pictures: Path, moves: Sequence[Move]) -> Report:
        assert isinstance(target, GodotTarget)
        return await playtest(target, pictures, moves)

    async def check(
        self,
        target: PreviewTarget,
        checks: Sequence[CheckRun],
        pictures: Path,
        on_start: Callable[[CheckRun], object],
    ) -> list[CheckResult]:
        assert isinstance(target, GodotTarget)
        return await run_checks(target, checks, pictures, on_start)

    def player(self, target: PreviewTarget) -> contextlib.AbstractAsyncContextManager[Player]:
        assert isinstance(target, GodotTarget)
        return contextlib.aclosing(GodotPlayer(target))

    async def stop(self) -> None:
        """Do nothing: no run uses the game's own files."""

    async def close(self) -> None:
        self._copy = None
        await self._cleanup.aclose()
