"""A sandbox that one agent has to itself, and that agent's process in it.

Nothing else runs there, so its home, its token and the sites opened for it reach no other process.
"""

import asyncio
import contextlib
import dataclasses
import importlib
import socket
from collections.abc import AsyncIterator, Awaitable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, cast

from studio.base.errors import StudioError
from studio.engines.external.catalogue import title_of
from studio.engines.external.interface import Driver
from studio.engines.external.json_lines import MAX_LINE_BYTES, JsonLines
from studio.engines.external.orphans import Orphans
from studio.engines.external.programs import AgentProgram
from studio.sandbox import Overlay, ProcessSandbox, SandboxError, Violation
from studio.sandbox.host.cancellation import uninterrupted


def driver_for(engine: str) -> Driver:
    """Import the driver of an engine that `find_agent` knows: the package of the same name."""
    return cast("Driver", importlib.import_module(f"{__package__}.{engine.partition(':')[0]}"))


class AgentProcess:
    def __init__(
        self, sandbox: ProcessSandbox, engine: str, agent: AgentProgram, folder: Path
    ) -> None:
        self.sandbox, self.title = sandbox, title_of(engine)
        self._agent, self._folder = agent, folder
        self._wire: JsonLines | None = None
        self._failure: asyncio.Future[Exception] = asyncio.get_running_loop().create_future()
        self.orphans = Orphans()
        self.overlay = Overlay()
        self.env: Mapping[str, str] = {}
        self.violations: list[Violation] = []
        """What the sandbox blocked, for the processes that have ended."""

    @contextlib.contextmanager
    def port(self) -> Iterator[tuple[socket.socket, str]]:
        """Yield a listener on the sandbox's localhost, and its address there."""
        with self.sandbox.listen() as listener:
            yield listener, f"http://127.0.0.1:{listener.getsockname()[1]}"

    @contextlib.asynccontextmanager
    async def launch(
        self,
        arguments: Sequence[str],
        env: Mapping[str, str],
        *,
        hide: Sequence[Path] = (),
        freeze: Sequence[Path] = (),
        show: Sequence[Path] = (),
        through: Sequence[str] = (),
    ) -> AsyncIterator[JsonLines]:
        """Start the agent's program, as `AgentHost.launch` describes."""
        overlay = dataclasses.replace(
            self.overlay,
            readable_roots=[*self.overlay.readable_roots, *self._agent.readable, *show],
            deny_read=[*self.overlay.deny_read, *hide],
            deny_write=[*self.overlay.deny_write, *freeze],
        )
        self.orphans = Orphans()
        child = await self.sandbox.spawn(
            [*through, *self._agent.command, *arguments],
            cwd=self._folder,
            env={**self.env, **self._agent.env, **env, **self.orphans.env},
            overlay=overlay,
            label=self.title,
            line_limit=MAX_LINE_BYTES,
        )
        self._wire = wire = JsonLines(child, self.title)
        try:
            async with child:
                yield wire
                await wire.shut_down()
        finally:
            wire.close()
            with contextlib.suppress(SandboxError):
                self.violations += (await child.wait()).violations

    async def drive(self, work: Awaitable[None]) -> None:
        """Run a driver until it ends or `fail` is called, and raise the first failure."""
        task = asyncio.ensure_future(work)
        try:
            either: list[asyncio.Future[Any]] = [task, self._failure]
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        finally:
            task.cancel()
            await uninterrupted(asyncio.wait([task]))
            error = None if task.cancelled() else task.exception()
        if cause := self._failure.result() if self._failure.done() else error:
            raise cause

    def fail(self, error: Exception) -> None:
        """End the agent's turn from outside its driver. The first cause counts."""
        if not self._failure.done():
            self._failure.set_result(error)

    def reset_timeout(self) -> None:
        """Restart the agent's silence timeout."""
        if self._wire:
            self._wire.reset_timeout()

    @contextlib.contextmanager
    def working_for_agent(self) -> Iterator[None]:
        """Pause the silence timeout while the studio works for the agent.

        If that work fails, so does the turn.
        """
        try:
            with self._wire.timeout_paused() if self._wire else contextlib.nullcontext():
                yield
        except Exception as error:
            self.fail(error)
            if isinstance(error, StudioError):
                raise
            raise StudioError("The studio has ended this turn.") from error
