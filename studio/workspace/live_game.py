"""The one session of an open game, which the stage and the play-tests share.

Invariants:
- No session keeps running under restrictions that have changed, once it is started or
  `apply_restrictions` is called.
- A script that has never run here does not start unasked.
"""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Sequence
from pathlib import Path

from studio.base.errors import StudioError
from studio.base.records.playtest import Move, Report
from studio.games.access.game_access import GameAccess
from studio.games.access.restrictions import Restrictions
from studio.games.library.thumbnails import best_screenshot, keep_thumbnail
from studio.runtimes.detect import runtime_for
from studio.runtimes.failed_start import report_of_failed_start
from studio.runtimes.interface import Runtime
from studio.runtimes.session import (
    Changed,
    GameScript,
    PreviewTarget,
    Session,
    SessionEvent,
    SessionHost,
)
from studio.sandbox import Violation
from studio.sandbox.host.cancellation import uninterrupted
from studio.workspace.sandboxes import GameSandboxes

GameEvent = SessionEvent | Violation


class LiveGame:
    def __init__(self, access: GameAccess, sandboxes: GameSandboxes) -> None:
        self._access, self._sandboxes = access, sandboxes
        self._runtime: Runtime | None = None
        self._session: Session | None = None
        self._one_at_a_time = asyncio.Lock()
        self._starting: asyncio.Task[tuple[Session, PreviewTarget]] | None = None
        self._staged: PreviewTarget | None = None
        self._started_under = Restrictions()
        self._may_run_scripts = self._is_unasked = False
        self._listeners: list[Callable[[GameEvent], None]] = []
        access.on_sites_changed(lambda: self._tell(Changed()))

    def subscribe(self, listener: Callable[[GameEvent], None]) -> Callable[[], None]:
        self._listeners.append(listener)
        return lambda: self._listeners.remove(listener)

    async def start(self, *, on_stage: bool = False, unasked: bool = False) -> PreviewTarget:
        """Make the game playable, starting its dev server or building it if need be.

        `unasked`, it runs no script of a game whose scripts have never run here.
        """
        return (await self._start(on_stage=on_stage, unasked=unasked))[1]

    async def play(self, pictures: Path, moves: Sequence[Move] = ()) -> Report:
        """Play-test the game. Its best picture becomes its thumbnail."""
        try:
            session, target = await self._start(to_play=True)
        except StudioError as error:
            return report_of_failed_start(error)
        report = await session.play(target, pictures, moves)
        self._access.monitor.note_page(report.blocked)
        if not report.blank and (best := best_screenshot(report.screenshots)):
            await asyncio.to_thread(keep_thumbnail, self._access.game, best)
        return report

    async def ready_to_play(self) -> tuple[Session, PreviewTarget]:
        """Start the game for checks or for steps of play."""
        return await self._start(to_play=True)

    def allow_scripts(self) -> None:
        """Let the game's scripts start unasked until `close`."""
        self._may_run_scripts = True

    def rules_changed(self) -> None:
        """Tell the listeners, after the rules or the profile may have changed."""
        self._access.monitor.notify()
        with contextlib.suppress(StudioError):
            if self._staged and self._access.restrictions() == self._started_under:
                return
        self._tell(Changed())

    async def apply_restrictions(self) -> None:
        """Stop a dev server that began under other rules: it could hand out what is now denied."""
        runs_scripts = self._session is not None and self._session.runs_scripts
        if runs_scripts and self._access.restrictions() != self._started_under:
            async with self.suspended():
                self._started_under = self._access.restrictions()

    @contextlib.asynccontextmanager
    async def suspended(self) -> AsyncIterator[None]:
        """Stop the dev server and hold off builds until the block ends."""
        if self._starting:
            self._starting.cancel()
        async with self._one_at_a_time:
            if self._session:
                await self._session.stop()
            try:
                yield
            finally:
                self._tell(Changed())

    async def close(self) -> None:
        self._staged, self._may_run_scripts = None, False
        if self._session:
            await self._session.close()

    async def _start(
        self, *, on_stage: bool = False, unasked: bool = False, to_play: bool = False
    ) -> tuple[Session, PreviewTarget]:
        while True:  # An install or a rewind may cut in, and the start is then made afresh.
            async with self._one_at_a_time:
                self._is_unasked = unasked  # For `_before_scripts`, under this lock.
                self._starting = starting = asyncio.create_task(self._start_once(on_stage, to_play))
                try:
                    await asyncio.wait([starting])
                finally:
                    starting.cancel()
                    await uninterrupted(asyncio.wait([starting]))
            if not starting.cancelled():
                break
        session, target = starting.result()
        if on_stage:
            self._staged = target
        elif self._staged and self._staged.server not in (None, target.server):
            self._tell(Changed())
        return session, target

    async def _start_once(self, on_stage: bool, to_play: bool) -> tuple[Session, PreviewTarget]:
        folder, before = self._access.game.folder, self._started_under
        with contextlib.suppress(StudioError):  # Bad rules stop every run, but a page is none.
            self._started_under = self._access.restrictions()
        runtime = runtime_for(folder)
        if self._session and (runtime is not self._runtime or self._started_under != before):
            await uninterrupted(self._session.close())
        if self._session is None or runtime is not self._runtime:
            host = SessionHost(self._access, self._sandboxes.main, self._before_scripts, self._tell)
            self._runtime, self._session = runtime, runtime.open(folder, host)
        if to_play:
            await self._session.check_can_play()
        return self._session, await self._session.start(on_stage=on_stage)

    def _before_scripts(self, script: GameScript) -> None:
        if script.fingerprint not in self._access.permits.of("scripts"):
            if self._is_unasked and not self._may_run_scripts:
                raise StudioError(
                    f"This game starts with its own “{script.name}” script.",
                    "That runs in the sandbox, and can change only the game’s folder.",
                    code="not_started",
                )
            self._access.permits.give("scripts", script.fingerprint)
        self.allow_scripts()

    def _tell(self, event: GameEvent) -> None:
        for listener in list(self._listeners):
            listener(event)
