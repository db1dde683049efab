"""Enforces with the Linux sandbox inside WSL.

The proxy and its gate stay on Windows. So names resolve as they do for the creator's own programs,
a VPN and a company proxy apply, and "this computer" means Windows and not the virtual machine.
"""

import asyncio
import contextlib
import dataclasses
import itertools
import socket
from collections.abc import Sequence
from functools import partial
from typing import Any

from ..child import Child
from ..children import Children
from ..enforcer import Explain, RunRequest, SandboxConfig
from ..errors import SandboxError
from ..host.cancellation import uninterrupted
from ..policy.rules import PathRules
from ..proxy.access import Opening, ProxyPolicy, ProxyTicket, SiteRules
from ..proxy.forward import ExposedPort
from ..proxy.server import Proxy
from ..results import Capabilities, RunResult, Violation
from .canaries import prove
from .ports import HostPorts
from .session import WslSession
from .streams import HostStreams
from .translate_rules import config_inside, rules_inside

_EXPLAINED_CHARACTERS = 400_000  # Only the last lines are looked at.
_SPELLINGS = (
    "A Windows drive ignores letter case, so a protected path in a game there can be written "
    "under another spelling. Settings and git's hooks are put right when the run ends; git's "
    "history is not."
)


class WslEnforcer:
    def __init__(self, config: SandboxConfig) -> None:
        self._config = config
        self.gate = ProxyPolicy(config.sites)
        self._parts = contextlib.AsyncExitStack()
        self._numbers = itertools.count()
        self._children = Children()

    async def open(self) -> None:
        await uninterrupted(self._open())
        await prove(self, self._linux)

    async def _open(self) -> None:
        self._session = await asyncio.to_thread(WslSession)
        self._parts.push_async_callback(asyncio.to_thread, self._session.close)
        self._linux, self._ports = self._session.distribution, HostPorts(self._session)
        config = await asyncio.to_thread(config_inside, self._linux, self._config)
        opened = await self._session.ask("open", **config)
        self._scratch = self._linux.outside(opened["scratch"])
        on_a_drive = any(map(self._linux.layout.is_on_a_drive, config["paths"].writable))
        self._gaps = (*opened["why_not"], *[_SPELLINGS] * on_a_drive)
        self._children.add_unreported(self._violations(opened["unreported"]))
        self._proxy = Proxy(await asyncio.to_thread(self.listen, 0), self.gate)
        self._parts.callback(self._proxy.close)

    async def close(self) -> None:
        await self._children.stop()
        await self._parts.aclose()

    @property
    def alive(self) -> bool:
        return self._session.link.alive

    @property
    def capabilities(self) -> Capabilities:
        return Capabilities("wsl", files=True, network=True, limits=True, why_not=self._gaps)

    @property
    def scratch_on_host(self) -> str:
        return self._scratch

    def check(self, paths: PathRules) -> None:
        self._session.call("check", paths=rules_inside(self._linux, paths))

    async def start(self, request: RunRequest, line_limit: int = 1 << 16) -> tuple[Child, Explain]:
        return await self._children.start(self._start(request, line_limit))

    def open_domains(self, sites: SiteRules) -> Opening:
        return self.gate.open(sites)

    def expose(self, port: int, host_port: int) -> ExposedPort:
        return self._ports.expose(port, host_port)

    def listen(self, port: int) -> socket.socket:
        return self._ports.listen(port)

    def take_unreported(self) -> Sequence[Violation]:
        return self._children.take_unreported()

    def report_later(self, violations: Sequence[Violation]) -> None:
        self._children.report_later(violations)

    async def _start(self, request: RunRequest, line_limit: int) -> tuple[Child, Explain]:
        fields = await asyncio.to_thread(self._request_inside, request)
        run = next(self._numbers)
        with contextlib.ExitStack() as undo:
            ticket = None if request.offline else self.gate.issue(request.sites, request.label)
            if ticket:
                undo.callback(ticket.revoke)
            streams = HostStreams(self._session.link, request.stream_modes)
            undo.callback(streams.close)
            proxy = ticket and self._proxy.url(ticket)
            await self._session.ask(
                "start", run=run, streams=streams.numbers, proxy=proxy, **fields
            )
            undo.pop_all()
        stop = partial(self._session.notify, "stop", run=run)
        child = self._children.adopt(self._finish(run, ticket, streams), stop)
        await child._connect_sockets(streams.connect(), line_limit)
        return child, partial(self._explain, run)

    def _request_inside(self, request: RunRequest) -> dict[str, Any]:
        fields = {**vars(request), "env": dict(request.env)}
        del fields["sites"], fields["stream_modes"]
        fields["paths"] = rules_inside(self._linux, request.paths)
        fields["cwd"] = request.cwd and self._linux.inside(request.cwd)
        return fields

    async def _finish(
        self, run: int, ticket: ProxyTicket | None, streams: HostStreams
    ) -> RunResult:
        try:
            fields = await self._session.ask("wait", run=run)
        finally:
            blocked = ticket.revoke() if ticket else []
        await streams.echoed()
        found = (
            *blocked,
            *self._violations(fields["violations"]),
            *self._children.take_unreported(),
        )
        return dataclasses.replace(RunResult(**fields), violations=found)

    async def _explain(self, run: int, errors: str) -> Sequence[Violation]:
        with contextlib.suppress(SandboxError):  # A hint is not worth a finished run's result.
            if text := errors[-_EXPLAINED_CHARACTERS:]:
                return self._violations(await self._session.ask("explain", run=run, text=text))
        return ()

    def _violations(self, found: list[dict[str, Any]]) -> list[Violation]:
        return [self._linux.violation(Violation(**fields)) for fields in found]
