"""All that runs for one open game: its sandbox, its installs, its dev server and its builds."""

import asyncio
import contextlib
import dataclasses
from collections.abc import AsyncIterator, Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from studio.base.errors import StudioError
from studio.base.playtest import GameError, Move, Report
from studio.base.resources import resource
from studio.base.rules import load_rules
from studio.games.access.access_monitor import AccessMonitor
from studio.games.access.game_sandbox import AGENT_MEMORY_MIB, sandbox_for_game
from studio.games.access.permits import Kind
from studio.games.access.restrictions import GameSandbox, Restrictions
from studio.games.library import Game, Library
from studio.games.library.thumbnails import keep_thumbnail
from studio.runtimes.web.dev_server import fingerprints
from studio.runtimes.web.dev_server.playtest import playtest_when_ready
from studio.runtimes.web.dev_server.script_runner import (
    PreviewTarget,
    ScriptRunner,
    playable_project,
)
from studio.runtimes.web.npm import InstallPlan, install
from studio.runtimes.web.preview.source import PageSource
from studio.sandbox import RunResult, Violation
from studio.sandbox.child import uninterrupted
from studio.sandbox.host.search_path import toolchain_path


class Printed(NamedTuple):
    """By a dev server or a build."""

    line: str


class CompileFailed(NamedTuple):
    line: str


class ServerFell(NamedTuple):
    error: StudioError


class Changed(NamedTuple):
    """What is on stage is out of date: its server was restarted, or what it may load is new."""


WorkspaceNews = Printed | CompileFailed | ServerFell | Changed | Violation


class Workspace:
    """It starts nothing until asked, and can be used again after `close`."""

    def __init__(self, game: Game, library: Library) -> None:
        self.game, self._library = game, library
        self.permits = library.permits(game)
        self._sandbox: GameSandbox | None = None
        self._playable: ScriptRunner | None = None
        self._making, self._serving = asyncio.Lock(), asyncio.Lock()
        self._listeners: list[Callable[[WorkspaceNews], None]] = []
        self._staged: PreviewTarget | None = None
        self._starting: asyncio.Task[PreviewTarget] | None = None
        self._may_run = False
        self._started_under = Restrictions()
        self.mask: Callable[[str], str] = str
        """Hides granted secrets, which a command may have put into the game."""
        self.more_restrictions: Callable[[], Restrictions] = Restrictions
        self.monitor = AccessMonitor(game.id, lambda text: self.mask(text))

    def subscribe(self, listener: Callable[[WorkspaceNews], None]) -> Callable[[], None]:
        self._listeners.append(listener)
        return lambda: self._listeners.remove(listener)

    def restrictions(self) -> Restrictions:
        """The user's rules and the chat's profile, as they are now. Raises StudioError."""
        rules = load_rules(self.game.id, self.game.folder)
        own = Restrictions(
            deny_read=rules.targets("deny", "Read"),
            deny_write=rules.targets("deny", "Write"),
            denied_domains=rules.targets("deny", "Domain"),
            ask_read=rules.targets("ask", "Read"),
            ask_write=rules.targets("ask", "Write"),
        )
        return own.plus(self.more_restrictions())

    def sites(self) -> tuple[str, ...]:
        allowed = self.permits.of("page_site")
        restrictions = self.restrictions() if allowed else Restrictions()
        return tuple(site for site in allowed if not restrictions.denies_site(site))

    def set_permit(self, kind: Kind, target: str, allowed: bool) -> None:
        (self.permits.give if allowed else self.permits.take_back)(kind, target)
        self.monitor.notify()
        if kind == "page_site":
            self._tell(Changed())

    def reconsider(self) -> None:
        """After the rules or the profile have been changed."""
        self.monitor.notify()
        with contextlib.suppress(StudioError):
            if self._staged and self.restrictions() == self._started_under:
                return
        self._tell(Changed())

    async def apply_restrictions(self) -> None:
        """A dev server that began under other rules could hand out what is now denied."""
        if self._playable and self.restrictions() != self._started_under:
            async with self.suspended():
                self._started_under = self.restrictions()

    async def sandbox(self) -> GameSandbox:
        self.game.check_there()
        async with self._making:
            if self._sandbox is None or self._sandbox.closed:
                if self._sandbox:
                    await self._sandbox.close()
                self._sandbox = await self.new_sandbox()
            return self._sandbox

    async def new_sandbox(self, guest: str = "", **rules: Any) -> GameSandbox:
        """One more with the game's walls and a localhost of its own. The caller closes it."""
        rubrics = [resource("rubrics")]
        sandbox = await sandbox_for_game(
            self.game.folder,
            self._library.games(),
            memory_mib=AGENT_MEMORY_MIB,
            readable_roots=rubrics,
            deny_write=rubrics,
            **rules,
        )
        sandbox.restrictions = self.restrictions
        sandbox.report_to(self.monitor, guest)
        return sandbox

    async def sandbox_for_copy(self, copy: Path) -> GameSandbox:
        """For an earlier version's scripts: it has no view of the game. The caller closes it."""
        sandbox = await GameSandbox.create(
            readable_roots=[copy], path_resolver=toolchain_path, memory_mib=AGENT_MEMORY_MIB
        )
        sandbox.restrictions = self.restrictions
        return sandbox

    async def showing(self, *, on_stage: bool = False, unasked: bool = False) -> PreviewTarget:
        """Starts the dev server or builds, if need be. A plain page needs no sandbox.

        `unasked`, it runs no script of a game whose scripts have never run here.
        """
        while True:  # An install or a rewind may cut in, and the start is then made afresh.
            async with self._serving:
                self._starting = starting = asyncio.create_task(self._get_ready(on_stage, unasked))
                try:
                    await asyncio.wait([starting])
                finally:
                    starting.cancel()
                    await uninterrupted(asyncio.wait([starting]))
            if not starting.cancelled():
                break
        showing = starting.result()
        if on_stage:
            self._staged = showing
        elif self._staged and self._staged.reach not in (None, showing.reach):
            self._tell(Changed())
        return showing._replace(source=msgspec.structs.replace(showing.source, sites=self.sites()))

    async def play(self, pictures: Path, moves: Sequence[Move] = ()) -> Report:
        if self._playable:
            self._playable.take_errors()
        sandbox = await self.sandbox()
        if sandbox.capabilities.backend != "bubblewrap" and self.restrictions().hidden_in(
            self.game.folder
        ):
            raise StudioError(
                "On this system a play-test cannot keep to a rule that hides a file of the game.",
                "Move that file out of the game, or remove the rule.",
                code="playtest_failed",
            )
        report = await playtest_when_ready(sandbox, self.showing, self.sites(), pictures, moves)
        self.monitor.note_page(report.blocked)
        if report.screenshots and not report.blank:
            await asyncio.to_thread(keep_thumbnail, self.game, Path(report.screenshots[-1]))
        if self._playable and report.ok and (failed := self._playable.compile_error):
            error = GameError(
                f"The game does not compile, so an older version ran: {failed}", "", 0
            )
            report = msgspec.structs.replace(report, ok=False, errors=(error,))
        elif self._playable and (said := self._playable.take_errors()):
            logged = GameError(f"The dev server printed: {said}", "", 0)
            report = msgspec.structs.replace(report, logged=(logged, *report.logged))
        return report

    async def install(
        self, plan: InstallPlan, allowed_hosts: Sequence[str], on_progress: Callable[[str], None]
    ) -> str:
        async with self.suspended():
            self._may_run = True
            return await install(
                await self.sandbox(),
                self.game.folder,
                plan,
                allowed_hosts=allowed_hosts,
                on_progress=on_progress,
            )

    @contextlib.asynccontextmanager
    async def suspended(self) -> AsyncIterator[None]:
        """No dev server or build runs in here."""
        if self._starting:
            self._starting.cancel()
        async with self._serving:
            if self._playable:
                await self._playable.stop_server()
            try:
                yield
            finally:
                self._tell(Changed())

    async def close(self) -> None:
        playable, self._playable, self._staged = self._playable, None, None
        sandbox, self._sandbox, self._may_run = self._sandbox, None, False
        try:
            if playable:
                await playable.close()
        finally:
            if sandbox:
                await sandbox.close()
            await self.monitor.until_saved()

    async def _get_ready(self, on_stage: bool, unasked: bool) -> PreviewTarget:
        project = await asyncio.to_thread(playable_project, self.game.folder)
        self.game.check_there()
        if project.kind == "page":
            if self._playable:
                await self._playable.stop_server()
            with contextlib.suppress(StudioError):  # Bad rules stop runs, and a page is none.
                self._started_under = self.restrictions()
            return PreviewTarget(self.game.folder, PageSource(project.page))
        scripts = fingerprints.of_scripts(self.game.folder, project)
        if scripts not in self.permits.of("scripts"):
            if unasked and not self._may_run:
                raise StudioError(
                    f"This game starts with its own “{project.dev or project.build}” script.",
                    "That runs in the sandbox, and can change only the game’s folder.",
                    code="not_started",
                )
            self.permits.give("scripts", scripts)
        self._may_run = True
        if project.build and self.restrictions().freezes(self.game.folder):  # A dev server must write.
            project = dataclasses.replace(project, dev=None)
        return await (await self._scripts()).showing(project, on_stage=on_stage)

    async def _scripts(self) -> ScriptRunner:
        sandbox = await self.sandbox()
        restrictions, before = self.restrictions(), self._started_under
        self._started_under = restrictions
        if self._playable is None or self._playable.sandbox is not sandbox or restrictions != before:
            if self._playable:
                await self._playable.close()
            self._playable = ScriptRunner(
                sandbox,
                self.game,
                lambda line: self._tell(Printed(line)),
                self._on_server_end,
                lambda line: self._tell(CompileFailed(line)),
            )
        return self._playable

    def _on_server_end(self, result: RunResult, error: StudioError | None) -> None:
        for violation in result.violations:
            if violation.kind == "quarantine":
                self._tell(violation)
        if any(violation.kind == "protection" for violation in result.violations):
            self._tell(Changed())  # The creator's editor saved a protected file. Nothing is wrong.
        elif error:
            self._tell(ServerFell(error))

    def _tell(self, news: WorkspaceNews) -> None:
        for listener in list(self._listeners):
            listener(news)
