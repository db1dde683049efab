"""One running copy of a browser game: its page as it stands, its dev server, or a build of it."""

import asyncio
import contextlib
import dataclasses
from collections.abc import AsyncIterator, Callable, Sequence
from pathlib import Path

from msgspec.structs import replace

from studio.base.errors import StudioError
from studio.base.records.checks import CheckResult, CheckRun
from studio.base.records.playtest import GameError, Move, Report
from studio.runtimes.session import (
    Changed,
    CompileFailed,
    GameScript,
    PreviewTarget,
    Printed,
    ServerStopped,
    SessionHost,
)
from studio.runtimes.web.dev_server import fingerprints
from studio.runtimes.web.dev_server.script_runner import ScriptRunner
from studio.runtimes.web.npm import packages_ready
from studio.runtimes.web.player.client import WebPlayer, player_for, run_checks
from studio.runtimes.web.playtest.runner import playtest
from studio.runtimes.web.preview.isolation import may_need_isolation
from studio.runtimes.web.preview.source import PageSource, WebTarget
from studio.runtimes.web.project import Project, read_project
from studio.sandbox import RunResult


class WebSession:
    def __init__(self, folder: Path, host: SessionHost) -> None:
        self._folder, self._host, self._access = folder, host, host.access
        self._scripts: ScriptRunner | None = None

    @property
    def runs_scripts(self) -> bool:
        return self._scripts is not None

    async def start(self, *, on_stage: bool = False) -> WebTarget:
        if self._scripts and not on_stage:
            self._scripts.take_errors()  # A play-test reports only what is printed from here on.
        project = await asyncio.to_thread(_playable_project, self._folder)
        self._access.game.check_there()
        if project.kind == "page":
            await self.stop()
            target = WebTarget(self._folder, PageSource(project.page))
        else:
            target = await self._start_scripts(project, on_stage)
        isolated = await asyncio.to_thread(may_need_isolation, self._folder)
        source = replace(target.source, sites=self._access.sites(), isolated=isolated)
        return target._replace(source=source)

    async def check_can_play(self) -> None:
        plays_on_host = (await self._host.sandbox()).capabilities.backend != "bubblewrap"
        if plays_on_host and self._access.restrictions().hidden_in(self._folder):
            raise StudioError(
                "On this system a play-test cannot keep to a rule that hides a file of the game.",
                "Move that file out of the game, or remove the rule.",
                code="playtest_failed",
            )

    async def play(self, target: PreviewTarget, pictures: Path, moves: Sequence[Move]) -> Report:
        assert isinstance(target, WebTarget)
        sandbox = await self._host.sandbox()
        report = await playtest(
            sandbox, target.folder, pictures, moves, source=target.source, reach=target.reach
        )
        if self._scripts is None or self._folder != self._access.game.folder:
            return report  # A copy's server has just started, so it cannot serve an older version.
        if report.ok and (failed := self._scripts.compile_error):
            message = f"The game does not compile, so an older version ran: {failed}"
            return replace(report, ok=False, errors=(GameError(message, "", 0),))
        if said := self._scripts.take_errors():
            logged = GameError(f"The dev server printed: {said}", "", 0)
            return replace(report, logged=(logged, *report.logged))
        return report

    async def check(
        self,
        target: PreviewTarget,
        checks: Sequence[CheckRun],
        pictures: Path,
        on_start: Callable[[CheckRun], object],
    ) -> list[CheckResult]:
        assert isinstance(target, WebTarget)
        return await run_checks(await self._host.sandbox(), target, checks, pictures, on_start)

    @contextlib.asynccontextmanager
    async def player(self, target: PreviewTarget) -> AsyncIterator[WebPlayer]:
        assert isinstance(target, WebTarget)
        async with player_for(await self._host.sandbox(), target) as process:
            yield WebPlayer(process)

    async def stop(self) -> None:
        if self._scripts:
            await self._scripts.stop_server()

    async def close(self) -> None:
        scripts, self._scripts = self._scripts, None
        if scripts:
            await scripts.close()

    async def _start_scripts(self, project: Project, on_stage: bool) -> WebTarget:
        fingerprint = fingerprints.of_scripts(self._folder, project)
        name = project.dev or project.build or ""
        self._host.before_scripts(GameScript(name, not project.dev, fingerprint))
        if self._access.restrictions().freezes(self._folder) and project.build:
            project = dataclasses.replace(project, dev=None)  # A dev server must write.
        sandbox, tell = await self._host.sandbox(), self._host.on_event
        if self._scripts is None or self._scripts.sandbox is not sandbox:
            await self.close()
            self._scripts = ScriptRunner(
                sandbox,
                self._access.game._replace(folder=self._folder),
                lambda line: tell(Printed(line)),
                self._on_server_end,
                lambda line: tell(CompileFailed(line)),
            )
        return await self._scripts.start(project, on_stage=on_stage)

    def _on_server_end(self, result: RunResult, error: StudioError | None) -> None:
        tell = self._host.on_event
        for violation in result.violations:
            if violation.kind == "quarantine":
                tell(violation)
        if any(violation.kind == "protection" for violation in result.violations):
            tell(Changed())  # The creator's editor saved a protected file. Nothing is wrong.
        elif error:
            tell(ServerStopped(error))


def _playable_project(folder: Path) -> Project:
    """Read the project, and raise StudioError if it cannot play as it is. Blocks."""
    project = read_project(folder)
    if project.engine == "Godot":  # One of Godot 4 at the top has a runtime of its own.
        raise StudioError(
            "This Godot game is in a folder inside this one.",
            "Open the folder that holds its project.godot.",
            code="other_engine",
        )
    if project.engine == "Godot 3":
        raise StudioError(
            "This game was made with Godot 3 or older, and only Godot 4 games play here.",
            "Open it in Godot 4, which offers to convert it. Then open it here again.",
            code="other_engine",
        )
    if project.kind == "other_engine":
        raise StudioError(
            f"This is a {project.engine} game, and only browser and Godot 4 games play here.",
            f"If {project.engine} can export it for the web, open that export instead.",
            code="other_engine",
        )
    if project.kind == "empty":
        raise StudioError(
            "The game has no page to play.",
            "Put an index.html at the top of its folder.",
            code="no_page",
        )
    if project.needs_packages and not packages_ready(folder, project):
        raise StudioError("The game’s packages are not installed.", code="packages_missing")
    return project
