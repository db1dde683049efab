"""The sandbox that a game's processes run in: it keeps to the user's rules, and reports blocks."""

import contextlib
import dataclasses
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path
from typing import Any, NamedTuple, Self

from studio.games.access.access_monitor import AccessMonitor
from studio.games.access.restrictions import EVERY_SITE, ApprovedOverlay, Restrictions
from studio.games.access.step_recorder import StepRecorder
from studio.games.access.unsaved_paths import UnsavedPaths
from studio.games.checkpoints import Scope
from studio.sandbox import Child, Overlay, ProcessSandbox, RunResult
from studio.sandbox.host.network import ProxyPolicy
from studio.sandbox.host.supervised import Command, FindRefusedFiles, SupervisedSandbox, Supervisor

AGENT_MEMORY_MIB = 4096  # For one command. The largest web builds need about half of it.
_LIMITS: dict[str, Any] = {
    "memory_mib": AGENT_MEMORY_MIB,
    "max_processes": 512,  # A parallel build has a few for each processor.
    "disk_reserve_mib": 1024,  # Room for a rewind, and for the computer to go on working.
}
_TRIAL = "trial "  # The start of the label of a run that only tries its rules, with `true`.


class RecordedGame(NamedTuple):
    """The game that a sandbox can write in, and what saves it."""

    game: Path
    steps: StepRecorder


class GameSandbox(SupervisedSandbox):
    """A sandbox whose every run keeps to a game's restrictions. Make one with `open`.

    Before a run that can write in the game, the game is saved. What cannot be is read-only to it.
    """

    def __init__(
        self,
        fresh: ProcessSandbox,
        restrictions: Callable[[], Restrictions],
        monitor: AccessMonitor | None,
        guest: str,
        saving: RecordedGame | None,
    ) -> None:
        self._saving = saving
        self.unsaved_at_spawn = UnsavedPaths(Path())
        """What was made read-only to the latest process that `spawn` started."""
        self._game_supervisor = _GameSupervisor(restrictions, monitor, guest)
        super().__init__(fresh, self._game_supervisor)

    @classmethod
    async def open(
        cls,
        restrictions: Callable[[], Restrictions],
        monitor: AccessMonitor | None,
        *,
        guest: str = "",
        saving: RecordedGame | None = None,
        **rules: Any,
    ) -> Self:
        """Create a sandbox whose every run keeps to `restrictions`, as they are when it starts.

        `guest` is the title of the agent whose own sandbox this is. Only one that cannot write in
        a game may lack `saving`. `rules` are the arguments of `ProcessSandbox.create`,
        where memory, processes and disk space are limited by default.
        """
        fresh = await ProcessSandbox.create(**_LIMITS | rules)
        return cls(fresh, restrictions, monitor, guest, saving)

    async def run(
        self, command: Command, *, overlay: Overlay | None = None, label: str = "", **options: Any
    ) -> RunResult:
        overlay, unsaved = await self._save_first(overlay or Overlay(), label)
        result = await super().run(command, overlay=overlay, label=label, **options)
        return dataclasses.replace(result, violations=(*map(unsaved.explain, result.violations),))

    async def spawn(
        self, command: Command, *, overlay: Overlay | None = None, label: str = "", **options: Any
    ) -> Child:
        overlay, self.unsaved_at_spawn = await self._save_first(overlay or Overlay(), label)
        return await super().spawn(command, overlay=overlay, label=label, **options)

    def agents_step(self) -> contextlib.AbstractAsyncContextManager[None]:
        """Count what the block's runs change as the agent's, and not the creator's."""
        return self._saving.steps.agents() if self._saving else contextlib.nullcontext()

    def restrictions(self) -> Restrictions:
        """Read the restrictions as they are now. If this raises StudioError, so does every run."""
        return self._game_supervisor.restrictions()

    async def _save_first(self, overlay: Overlay, label: str) -> tuple[Overlay, UnsavedPaths]:
        """Save the game if a run can change it, and deny the run what could not be saved."""
        denied = map(Path, (*overlay.deny_write, *overlay.deny_read))
        if not self._saving or label.startswith(_TRIAL) or self._saving.game in denied:
            return overlay, UnsavedPaths(Path())
        unsaved = UnsavedPaths(self._saving.game, await self._saving.steps.before_run())
        denies = [*overlay.deny_write, *unsaved.denies]
        return dataclasses.replace(overlay, deny_write=denies), unsaved


async def record_refused_files(sandbox: ProcessSandbox, label: str, errors: str) -> None:
    """Record the files that a long-lived process was refused, going by its error output."""
    if isinstance(sandbox, GameSandbox):
        await sandbox._game_supervisor.record_refused_files(label, errors)


@contextlib.asynccontextmanager
async def generating(sandbox: ProcessSandbox, scope: Scope) -> AsyncIterator[None]:
    """Do not count changes in `scope` as the creator's, while a long-lived process makes them."""
    if not (isinstance(sandbox, GameSandbox) and sandbox._saving):
        yield
        return
    step = sandbox._saving.steps.step(scope)
    try:
        await step.begin()
        yield
    finally:
        await step.end()


class _GameSupervisor(Supervisor):
    """Adds the restrictions to each run, and tells the monitor what was blocked."""

    _gate: ProxyPolicy

    def __init__(
        self, restrictions: Callable[[], Restrictions], monitor: AccessMonitor | None, guest: str
    ) -> None:
        self.restrictions, self._monitor, self._guest = restrictions, monitor, guest
        self._running: dict[Child, tuple[str, FindRefusedFiles]] = {}

    def restrict(self, overlay: Overlay) -> Overlay:
        restrictions = self.restrictions()
        asked = overlay.asked if isinstance(overlay, ApprovedOverlay) else frozenset()
        unread = [each for each in restrictions.ask_read if ("read", each) not in asked]
        unwritten = [each for each in restrictions.ask_write if ("write", each) not in asked]
        domains = [each for each in restrictions.denied_domains if each != EVERY_SITE]
        if EVERY_SITE in restrictions.denied_domains:
            overlay = dataclasses.replace(overlay, allowed_domains=(), intranet_domains=())
        return dataclasses.replace(
            overlay,
            deny_read=[*overlay.deny_read, *restrictions.deny_read, *unread],
            deny_write=[*overlay.deny_write, *restrictions.deny_write, *unwritten],
            denied_domains=[*overlay.denied_domains, *domains],
        )

    def is_result_ignored(self, label: str) -> bool:
        return label.startswith(_TRIAL)

    def on_open(self, gate: ProxyPolicy) -> None:
        self._gate = gate
        if self._monitor:
            self._monitor.follow(gate, self._guest)

    def on_start(self, label: str, child: Child, find_refused_files: FindRefusedFiles) -> None:
        if self._monitor:
            self._running = {each: about for each, about in self._running.items() if each.running}
            self._running[child] = (label, find_refused_files)

    def on_result(self, result: RunResult) -> None:
        if self._monitor:  # The gate has already reported the sites.
            files = (each for each in result.violations if each.kind != "network")
            self._monitor.note(self._gate, result.label, files)

    def on_close(self) -> None:
        if self._monitor:
            self._monitor.forget(self._gate)

    async def record_refused_files(self, label: str, errors: str) -> None:
        finders = [find for name, find in self._running.values() if name == label]
        if self._monitor and finders:
            self._monitor.note(self._gate, label, await finders[-1](errors))


GetSandbox = Callable[[], Awaitable[GameSandbox]]
"""Starts a game's sandbox. It is called only when needed, as a plain page does without."""
