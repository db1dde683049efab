"""Keeps one folder ready to be played, by whichever means the game needs."""

import asyncio
import contextlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from studio.base.errors import StudioError
from studio.games.library import Game
from studio.runtimes.web.build import build, copy_of
from studio.runtimes.web.dev_server import fingerprints
from studio.runtimes.web.dev_server.compile_errors import CompileError
from studio.runtimes.web.dev_server.process import DevServer
from studio.runtimes.web.npm import locks_of, packages_ready
from studio.runtimes.web.preview.source import PageSource
from studio.runtimes.web.project import Project, read_project
from studio.sandbox import ProcessSandbox, RunResult


class PreviewTarget(NamedTuple):
    """What a preview or a play-test is to be pointed at."""

    folder: Path
    source: PageSource
    reach: Mapping[int, int] | None = None


class _Build(NamedTuple):
    showing: PreviewTarget
    stamp: fingerprints.Stamp
    removal: contextlib.AsyncExitStack


def playable_project(folder: Path) -> Project:
    """Blocks. Raises StudioError: `no_page`, `other_engine`, `bad_manifest`, `packages_missing`."""
    project = read_project(folder)
    if project.kind == "other_engine":
        raise StudioError(
            f"This is a {project.engine} game, and only browser games play here so far.",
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


class ScriptRunner:
    """For a game of kind "scripts". Its caller makes one call at a time."""

    def __init__(
        self,
        sandbox: ProcessSandbox,
        game: Game,
        on_line: Callable[[str], None] = lambda _: None,
        on_end: Callable[[RunResult, StudioError | None], None] = lambda *_: None,
        on_error: Callable[[str], None] = lambda _: None,
    ) -> None:
        """`on_end` hears of each dev server's end, with the error if it fell over while serving."""
        self.sandbox, self._game, self._on_line, self._on_end = sandbox, game, on_line, on_end
        self._on_error = on_error
        self._server: DevServer | None = None
        self._compile_error = CompileError()
        self._set_up: fingerprints.Stamp | None = None
        self._pageless = False
        self._builds: list[_Build] = []
        self._on_stage: _Build | None = None

    async def showing(self, project: Project, *, on_stage: bool = False) -> PreviewTarget:
        """A build that is `on_stage` is kept until the next one is: somebody is playing it."""
        folder = self._game.folder
        set_up = await asyncio.to_thread(fingerprints.of_set_up, folder, project)
        if set_up != self._set_up:
            await self.stop_server()
            self._set_up, self._pageless = set_up, False
        if project.dev and not self._pageless:
            try:
                server = await self._running_server(project)
            except StudioError as error:
                if error.code != "server_pageless" or not project.build:
                    raise
                self._pageless = True
            else:
                reach = server.reach
                source = PageSource(server.address.page, tuple(reach), project.root)
                return PreviewTarget(folder, source, reach)
        return await self._built(project, on_stage)

    @property
    def compile_error(self) -> str:
        return self._compile_error.text if self._server else ""

    def take_errors(self) -> str:
        return self._server.take_errors() if self._server else ""

    async def stop_server(self) -> None:
        server, self._server = self._server, None
        if server:
            await server.stop()

    async def close(self) -> None:
        await self.stop_server()
        while self._builds:
            await self._builds.pop().removal.aclose()

    async def _running_server(self, project: Project) -> DevServer:
        if self._server and self._server.running:
            return self._server
        await self.stop_server()
        server = DevServer(self.sandbox, self._game.folder, self._hear)
        self._compile_error = CompileError()
        locks = await asyncio.to_thread(locks_of, self._game.folder, project)
        try:
            await server.start(project)
        except BaseException:
            await server.stop()
            raise
        finally:
            with contextlib.suppress(OSError):  # Some scripts begin with an install of their own.
                locks.restore()
            if server.ended:
                server.ended.add_done_callback(lambda ended: self._ended(server, ended))
        self._server = server
        self._set_up = await asyncio.to_thread(fingerprints.of_set_up, self._game.folder, project)
        return server

    def _hear(self, line: str) -> None:
        self._on_line(line)
        if self._compile_error.hear(line):
            self._on_error(line)

    def _ended(self, server: DevServer, ended: "asyncio.Task[RunResult]") -> None:
        if not ended.cancelled() and not ended.exception():
            self._on_end(ended.result(), server.why_ended() if server is self._server else None)

    async def _built(self, project: Project, on_stage: bool) -> PreviewTarget:
        stamp = await asyncio.to_thread(fingerprints.of_sources, self._game.folder)
        if not self._builds or self._builds[-1].stamp != stamp:
            async with contextlib.AsyncExitStack() as removal:
                copy = await removal.enter_async_context(copy_of(self.sandbox, self._game))
                built = await build(self.sandbox, self._game.folder, copy, project, self._on_line)
                showing = PreviewTarget(built.folder, PageSource(built.page))
                self._builds.append(_Build(showing, stamp, removal.pop_all()))
        newest = self._builds[-1]
        if on_stage:
            self._on_stage = newest
        for old in [each for each in self._builds[:-1] if each is not self._on_stage]:
            self._builds.remove(old)
            await old.removal.aclose()
        return newest.showing
