"""Keeps a game with scripts ready to be played, through its dev server or from a fresh build."""

import asyncio
import contextlib
from collections.abc import Callable
from typing import NamedTuple

from studio.base.errors import StudioError
from studio.games.access.game_sandbox import GameSandbox
from studio.games.library import Game
from studio.runtimes.web.build import build, copy_of
from studio.runtimes.web.dev_server import fingerprints
from studio.runtimes.web.dev_server.compile_errors import CompileError
from studio.runtimes.web.dev_server.process import DevServer
from studio.runtimes.web.npm import locks_of
from studio.runtimes.web.preview.source import PageSource, WebTarget
from studio.runtimes.web.project import Project
from studio.sandbox import RunResult


class _Build(NamedTuple):
    target: WebTarget
    stamp: fingerprints.Stamp
    removal: contextlib.AsyncExitStack


class ScriptRunner:
    """Runs the scripts of one game. Its caller makes one call at a time."""

    def __init__(
        self,
        sandbox: GameSandbox,
        game: Game,
        on_line: Callable[[str], None],
        on_end: Callable[[RunResult, StudioError | None], None],
        on_error: Callable[[str], None],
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

    async def start(self, project: Project, *, on_stage: bool = False) -> WebTarget:
        """Serve or build the game. A build that is `on_stage` is kept until the next one is."""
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
                return WebTarget(folder, source, reach)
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

    async def _built(self, project: Project, on_stage: bool) -> WebTarget:
        stamp = await asyncio.to_thread(fingerprints.of_sources, self._game.folder)
        if not self._builds or self._builds[-1].stamp != stamp:
            async with contextlib.AsyncExitStack() as removal:
                copy = await removal.enter_async_context(copy_of(self.sandbox, self._game))
                built = await build(self.sandbox, self._game.folder, copy, project, self._on_line)
                target = WebTarget(built.folder, PageSource(built.page))
                self._builds.append(_Build(target, stamp, removal.pop_all()))
        newest = self._builds[-1]
        if on_stage:
            self._on_stage = newest
        for old in [each for each in self._builds[:-1] if each is not self._on_stage]:
            self._builds.remove(old)
            await old.removal.aclose()
        return newest.target
