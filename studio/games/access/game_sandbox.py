"""The sandbox that a game's processes run in: it keeps to the user's rules, and reports blocks."""

import asyncio
import contextlib
import dataclasses
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import Any, NamedTuple, Self

from studio.base.paths import real_path
from studio.games.access.access_monitor import AccessMonitor
from studio.games.access.recorded_server import RecordedServer
from studio.games.access.restrictions import EVERY_SITE, ApprovedOverlay, Restrictions
from studio.games.access.step_recorder import StepRecorder
from studio.games.access.unsaved_paths import UnsavedPaths, UnsavedRoot
from studio.sandbox import Child, Overlay, ProcessSandbox, RunResult, SandboxError
from studio.sandbox.host.cancellation import uninterrupted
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
    outside: Callable[[Overlay], AbstractAsyncContextManager[list[UnsavedPaths]]]
    """Keeps a step open in all else that an overlay opens, and gives what cannot be saved."""


class GameSandbox(SupervisedSandbox):
    """A sandbox whose every run keeps to a game's restrictions. Make one with `open`.

    A run that can write in a game is a recorded step. What cannot be saved is read-only to it.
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
        self._ending_steps: set[asyncio.Task[None]] = set()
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
        overlay = overlay or Overlay()
        async with contextlib.AsyncExitStack() as steps:
            unsaved = await self._begin_outside(steps, overlay, label)
            if saving := self._saving_for(overlay, label):
                left_out = await steps.enter_async_context(saving.steps.for_run())
                unsaved.append(UnsavedPaths(saving.game, left_out))
            overlay = _denying(overlay, unsaved)
            result = await super().run(command, overlay=overlay, label=label, **options)
        violations = result.violations
        for each in unsaved:
            violations = (*map(each.explain, violations),)
        return dataclasses.replace(result, violations=violations)

    async def spawn(
        self, command: Command, *, overlay: Overlay | None = None, label: str = "", **options: Any
    ) -> Child:
        """Start a process. If it can change the game, the caller keeps a step open for it."""
        overlay, self.unsaved_at_spawn = overlay or Overlay(), UnsavedPaths(Path())
        async with contextlib.AsyncExitStack() as steps:
            outside = await self._begin_outside(steps, overlay, label)
            if saving := self._saving_for(overlay, label):
                self.unsaved_at_spawn = UnsavedPaths(saving.game, await saving.steps.before_run())
            overlay = _denying(overlay, [*outside, self.unsaved_at_spawn])
            child = await super().spawn(command, overlay=overlay, label=label, **options)
            if outside:
                ending = asyncio.create_task(_close_after(child, steps.pop_all()))
                self._ending_steps.add(ending)
                ending.add_done_callback(self._ending_steps.discard)
        return child

    async def close(self) -> None:
        try:
            await super().close()
        finally:
            await uninterrupted(asyncio.gather(*self._ending_steps))

    def agents_step(self) -> AbstractAsyncContextManager[object]:
        """Count what the block's runs change as the agent's, and not the creator's."""
        return self._saving.steps.agents() if self._saving else contextlib.nullcontext()

    def restrictions(self) -> Restrictions:
        """Read the restrictions as they are now. If this raises StudioError, so does every run."""
        return self._game_supervisor.restrictions()

    async def _begin_outside(
        self, steps: contextlib.AsyncExitStack, overlay: Overlay, label: str
    ) -> list[UnsavedPaths]:
        if not (self._saving and overlay.writable_roots) or label.startswith(_TRIAL):
            return []
        return await steps.enter_async_context(self._saving.outside(overlay))

    def _saving_for(self, overlay: Overlay, label: str) -> RecordedGame | None:
        """Return what saves the game, if a run can change it."""
        denied = map(Path, (*overlay.deny_write, *overlay.deny_read))
        if not self._saving or label.startswith(_TRIAL) or self._saving.game in denied:
            return None
        return self._saving


def _denying(overlay: Overlay, unsaved: Sequence[UnsavedPaths]) -> Overlay:
    denies = [path for each in unsaved for path in each.denies]
    roots = {each.root for each in unsaved if isinstance(each, UnsavedRoot)}
    closed = [at for at in overlay.writable_roots if roots and real_path(at) in roots]
    return dataclasses.replace(
        overlay,
        deny_write=[*overlay.deny_write, *denies],
        writable_roots=[at for at in overlay.writable_roots if at not in closed],
        readable_roots=[*overlay.readable_roots, *closed],
    )


async def _close_after(child: Child, steps: contextlib.AsyncExitStack) -> None:
    async with steps:
        with contextlib.suppress(SandboxError):  # Whoever spawned the child is told.
            await child.wait()


async def record_refused_files(sandbox: ProcessSandbox, label: str, errors: str) -> None:
    """Record the files that a long-lived process was refused, going by its error output."""
    if isinstance(sandbox, GameSandbox):
        await sandbox._game_supervisor.record_refused_files(label, errors)


@contextlib.asynccontextmanager
async def server_step(sandbox: ProcessSandbox) -> AsyncIterator[RecordedServer | None]:
    """Yield the step of a dev server, or None if the sandbox cannot write in a game."""
    if not (isinstance(sandbox, GameSandbox) and sandbox._saving):
        yield None
        return
    step = RecordedServer(sandbox._saving.game, sandbox._saving.steps)
    try:
        yield step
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
