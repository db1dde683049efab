"""A game's own dev script, running in the game's sandbox."""

import asyncio
import codecs
import contextlib
import json
import os
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path

from studio import harness
from studio.base.error_codes import ErrorCode
from studio.base.errors import StudioError
from studio.games.access.game_sandbox import record_refused_files, server_step
from studio.harness.ports import MARK
from studio.runtimes.web.dev_server.page_address import PageAddress, announced_in, page_at
from studio.runtimes.web.dev_server.write_requests import MAX_LINE_BYTES, answer_requests
from studio.runtimes.web.generated_files import INSTALLED_ENDINGS
from studio.runtimes.web.npm import script_command
from studio.runtimes.web.project import Project
from studio.runtimes.web.script_output import ScriptOutput
from studio.sandbox import Child, Overlay, ProcessSandbox, RunResult
from studio.sandbox.host.guest_paths import (
    path_inside,
    python_command,
    python_paths,
    watch_variables,
)
from studio.sandbox.host.network import ExposedPort

START_SECONDS = 120  # A first webpack compile of a large game on a slow laptop.
PAGELESS_SECONDS = 15  # For a server that listens and keeps saying that it has no page.
MAX_PORTS = 8
_SEARCHED_CHARACTERS = (
    2000  # Characters of each burst of errors in which a blocked file is looked for.
)
_ANNOUNCE_SECONDS = 1.0  # A server opens its port, and a moment later says where the page is.

_HARNESS = os.path.dirname(os.path.realpath(harness.__file__))
_QUIET = {"BROWSER": "none", "NO_COLOR": "1", "FORCE_COLOR": "0"}


class DevServer:
    """One run of a dev script. Call `start` once, and `stop` whatever came of it."""

    address: PageAddress

    def __init__(
        self, sandbox: ProcessSandbox, folder: Path, on_line: Callable[[str], None]
    ) -> None:
        self._sandbox, self._folder, self._on_line = sandbox, folder, on_line
        self._parts = contextlib.AsyncExitStack()
        self._output = ScriptOutput([folder], self._hear)
        self._announced: deque[PageAddress] = deque(maxlen=MAX_PORTS)
        self._listening: list[int] = []
        self._exposed: dict[int, ExposedPort] = {}
        self._script = ""
        self.ended: asyncio.Task[RunResult] | None = None

    @property
    def running(self) -> bool:
        return self.ended is not None and not self.ended.done()

    @property
    def reach(self) -> dict[int, int]:
        """Each of its ports, the page's first, and where that answers on the host's loopback."""
        ports = dict.fromkeys([self.address.port, *self._listening])
        return {port: self._host_port(port) for port in ports}

    async def start(self, project: Project) -> None:
        """Run the script until it serves a page. Raises `server_failed` or `server_pageless`."""
        assert project.dev is not None
        self._script, folder = project.dev, self._folder
        script = await asyncio.to_thread(script_command, folder, project, project.dev)
        watcher = python_command(_HARNESS, "ports")
        slots = [f'"${{{number}}}"' for number in range(1, len(watcher) + 1)]
        both = f'{" ".join(slots)} & shift {len(watcher)}; exec "$@"'
        supervisor = python_command(_HARNESS, "write_supervisor")
        supervisor += [path_inside(folder), json.dumps(INSTALLED_ENDINGS)]
        child = await self._sandbox.spawn(
            [*supervisor, "sh", "-c", both, "sh", *watcher, *script.argv],
            cwd=script.cwd,
            env={**_QUIET, **watch_variables(folder), **script.env},
            overlay=Overlay(
                readable_roots=[*script.readable_roots, *python_paths(_HARNESS)],
                writable_roots=[folder],
            ),
            label="dev server",
            line_limit=MAX_LINE_BYTES,
        )
        self.ended = asyncio.create_task(self._follow(child, project))
        self._parts.push_async_callback(asyncio.wait, [self.ended])
        await self._parts.enter_async_context(child)
        search = asyncio.create_task(self._find_page(project.page))
        try:
            either = [search, self.ended]
            await asyncio.wait(either, timeout=START_SECONDS, return_when=asyncio.FIRST_COMPLETED)
        finally:
            search.cancel()
        if not self.running:
            raise self.why_ended()
        if not search.done() or (address := search.result()) is None:
            raise self._failure("serves no page", "server_pageless")
        self.address = address

    async def stop(self) -> None:
        await self._parts.aclose()

    def take_errors(self) -> str:
        """Return the errors that it has printed since the last call."""
        said = self._output.relevant() if self._output.has_error() else ""
        self._output.kept.clear()
        return said

    def why_ended(self) -> StudioError:
        assert self.ended is not None
        result = self.ended.result()
        stops = [each.detail for each in result.violations if each.kind != "quarantine"]
        self._output.kept.extend(stops)
        if result.exit_code == 0:
            return self._failure("ended without serving a page", "server_pageless")
        return self._failure("stopped", "server_failed")

    def _failure(self, what: str, code: ErrorCode) -> StudioError:
        said = self._output.relevant()
        message = f"The game’s “{self._script}” script {what}" + (f":\n{said}" if said else ".")
        return StudioError(message, code=code)

    def _host_port(self, port: int) -> int:
        if port not in self._exposed:
            self._exposed[port] = self._parts.enter_context(self._sandbox.expose(port))
        return self._exposed[port].port

    async def _follow(self, child: Child, project: Project) -> RunResult:
        def on_refusal(line: str) -> None:
            self._output.feed("stdout", f"{line}\n")

        reading = asyncio.create_task(self._read_output(child))
        async with server_step(self._sandbox) as step:
            await answer_requests(child, step, project, on_refusal)
            await reading
            self._output.finish()
            return await child.wait()

    async def _read_output(self, child: Child) -> None:
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        unfinished = ""  # A program may write one complaint in several pieces.
        while data := await child.stderr.read(1 << 14):
            self._output.feed("stderr", text := decoder.decode(data))
            lines, _, unfinished = (unfinished + text)[-_SEARCHED_CHARACTERS:].rpartition("\n")
            await record_refused_files(self._sandbox, "dev server", lines)
            await asyncio.sleep(0.001)  # A flood must leave the window its turn.

    def _hear(self, line: str) -> None:
        if line.startswith(MARK):
            self._output.kept.pop()
            words = line.removeprefix(MARK).split()[:MAX_PORTS]
            numbers = [int(word) for word in words if word.isdecimal() and len(word) <= 5]
            self._listening = [port for port in numbers if 0 < port < 65536]
            return
        self._announced.extend(each for each in announced_in(line) if 0 < each.port < 65536)
        self._on_line(line)

    async def _find_page(self, own_page: str) -> PageAddress | None:
        since = None
        while since is None or time.monotonic() - since < PAGELESS_SECONDS:
            await asyncio.sleep(0.03)
            # Where /proc cannot tell, what the server says of itself is all there is.
            ports = self._listening if self._can_see_ports else [a.port for a in self._announced]
            if not ports:
                continue
            since = since or time.monotonic()
            places = [each for each in self._announced if each.port in ports]
            if time.monotonic() - since > _ANNOUNCE_SECONDS:
                places += [PageAddress(port, page) for page in ("", own_page) for port in ports]
            for place in dict.fromkeys(places):
                if found := await page_at(place, self._host_port(place.port)):
                    return found
            if places:
                await asyncio.sleep(0.2)
        return None

    @property
    def _can_see_ports(self) -> bool:
        return self._sandbox.capabilities.backend != "seatbelt"
