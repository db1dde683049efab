"""One Linux sandbox and its runs, driven by the studio's messages.

Its own proxy has no site open, and no run is told its address: runs get the one on Windows.
"""

import asyncio
import concurrent.futures
import contextlib
import dataclasses
import os
from collections.abc import Callable, Coroutine, Sequence
from typing import Any, TypeVar

from ...child import Child
from ...enforcer import Explain, RunRequest, SandboxConfig, explained
from ...environment import PROXY_VARIABLES
from ...local import LocalEnforcer
from ...policy.rules import PathRules
from ...proxy.access import SiteRules
from ...results import RunResult
from ...stdio import StreamMode
from ..link import CHUNK, Link, Stream, in_background
from .drives import Drives
from .ports import GuestPorts
from .restoring import ProtectedFiles

T = TypeVar("T")

_EXPLAINABLE = 256  # The latest runs. The studio asks as soon as one has ended, or never.
_GONE = (OSError, RuntimeError, concurrent.futures.CancelledError)


class Runs:
    def __init__(self, link: Link, give_up: Callable[[], None]) -> None:
        self._link, self._give_up = link, give_up
        self._loop = asyncio.get_running_loop()
        self._ports = GuestPorts(link)
        self._parts = contextlib.AsyncExitStack()
        self._changing = asyncio.Lock()
        self._children: dict[int, Child] = {}
        self._outcomes: dict[int, asyncio.Task[RunResult]] = {}
        self._explainers: dict[int, Explain] = {}

    def verbs(self) -> dict[str, Callable[..., Any]]:
        own = (self.open, self.check, self.start, self.wait, self.stop, self.explain)
        ports = (self.listen, self.expose, self._ports.dial, self._ports.close_port)
        return {verb.__name__: verb for verb in (*own, *ports)}

    async def open(
        self,
        paths: list[list[str]],
        private: list[str],
        secrets: dict[str, str],
        path: list[str],
        drives: list[str],
        variables: dict[str, str],
        **places: Any,
    ) -> dict[str, Any]:
        os.environ.update(variables)
        self._drives = Drives(drives, {**dict.fromkeys(private, "private data"), **secrets})
        config = SandboxConfig(
            paths=self._rules(paths),
            sites=SiteRules(),
            secret_paths=[*private, *secrets],
            path_resolver=lambda: ":".join(path),
            **places,
        )
        async with self._changing:
            self._local = LocalEnforcer(config)
            self._parts.push_async_callback(self._local.close)
            await self._local.open()
        return {
            "scratch": self._local.scratch_on_host,
            "why_not": self._local.capabilities.why_not,
            "unreported": list(map(vars, self._local.take_unreported())),
        }

    async def close(self) -> None:
        async with self._changing:
            self._ports.close()
            await self._parts.aclose()
            await asyncio.gather(*self._outcomes.values(), return_exceptions=True)

    async def check(self, paths: list[list[str]]) -> None:
        self._local.check(self._rules(paths))

    async def listen(self, number: int, port: int) -> int:
        return self._ports.listen(self._local, number, port)

    async def expose(self, number: int, port: int) -> None:
        self._ports.expose(self._local, number, port)

    async def start(
        self, run: int, streams: list[int | None], proxy: str | None, **fields: Any
    ) -> None:
        ends = [None if number is None else self._link.stream(number) for number in streams]
        stream_modes: list[StreamMode] = ["pipe" if end else "closed" for end in ends]
        if proxy:
            fields["env"] = dict.fromkeys(PROXY_VARIABLES, proxy) | fields["env"]
        async with self._changing:
            protected = None
            try:
                fields["paths"] = paths = await asyncio.to_thread(self._rules, fields["paths"])
                request = RunRequest(
                    sites=SiteRules(),
                    stream_modes=(stream_modes[0], stream_modes[1], stream_modes[2]),
                    **fields,
                )
                protected = await asyncio.to_thread(
                    ProtectedFiles, self._drives.writable(paths), paths
                )
                child, self._explainers[run] = await self._local.start(request)
            except BaseException:
                for unused in filter(None, ends):
                    unused.close()
                if protected:
                    self._local.report_later(await asyncio.to_thread(protected.finish))
                self._check_launcher()
                raise
            self._children[run] = child
            self._outcomes[run] = asyncio.create_task(self._finish(run, protected, ends[0]))
        if ends[0]:
            in_background(self._feed, ends[0], child.stdin)
        for end, reader in zip(ends[1:], (child.stdout, child.stderr), strict=True):
            if end:
                in_background(self._drain, child, reader, end)

    async def wait(self, run: int) -> dict[str, Any]:
        try:
            return dataclasses.asdict(await self._outcomes[run])
        finally:
            del self._outcomes[run]
            self._check_launcher()

    async def stop(self, run: int) -> None:
        if child := self._children.get(run):
            child._stop()

    async def explain(self, run: int, text: str) -> list[dict[str, Any]]:
        explain = self._explainers.pop(run, None)
        found = await explained(explain, text) if explain else ()
        return [vars(self._drives.with_reason(each)) for each in found]

    def _rules(self, paths: Sequence[Sequence[str]]) -> PathRules:
        return self._drives.narrowed(PathRules(*map(tuple, paths)))

    def _check_launcher(self) -> None:
        if not self._local.alive:
            self._loop.call_soon(self._give_up)

    async def _finish(self, run: int, protected: ProtectedFiles, stdin: Stream | None) -> RunResult:
        try:
            result = await self._children[run].wait()
        finally:
            del self._children[run]
            if stdin:
                stdin.close()
            undone = await asyncio.to_thread(protected.finish)
        for old in [each for each in self._explainers if each not in self._outcomes][
            :-_EXPLAINABLE
        ]:
            del self._explainers[old]
        return dataclasses.replace(result, violations=(*result.violations, *undone))

    def _on_loop(self, work: Coroutine[Any, Any, T]) -> T:
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()

    def _feed(self, stream: Stream, writer: asyncio.StreamWriter) -> None:
        async def write(data: bytes) -> None:
            writer.write(data)
            await writer.drain()

        with contextlib.suppress(*_GONE):
            while data := stream.recv():
                self._on_loop(write(data))
            self._loop.call_soon_threadsafe(writer.close)
        stream.close()

    def _drain(self, child: Child, reader: asyncio.StreamReader, stream: Stream) -> None:
        with contextlib.suppress(*_GONE):
            while data := self._on_loop(reader.read(CHUNK)):
                stream.send(data)
        stream.close()
        with contextlib.suppress(RuntimeError):  # So the process learns of it, as in a shell.
            self._loop.call_soon_threadsafe(child._transports[reader].close)
