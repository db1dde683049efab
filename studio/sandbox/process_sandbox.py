"""The sandbox's public class."""

import asyncio
import contextlib
import dataclasses
import socket
import sys
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Literal, Self

from .child import Child, Collector, StreamName
from .enforcer import Enforcer, Explain, RunRequest, SandboxConfig, explained
from .errors import Refused, SandboxError, SetupProblem
from .host import interpreter
from .host.cancellation import uninterrupted
from .policy.paths import StrPath, absolute
from .policy.rules import Command, Limits, Overlay, PathRules, argv_of, path_list, positive
from .proxy.access import Opening, SiteRules
from .proxy.forward import ExposedPort, check_port
from .results import Capabilities, RunResult, Violation
from .stdio import StreamMode
from .supervisor import Supervisor

Streams = Literal["capture", "inherit", "tee"]

_STREAM_MODES: dict[Streams, tuple[StreamMode, StreamMode, StreamMode]] = {
    "capture": ("closed", "pipe", "pipe"),
    "inherit": ("inherit", "inherit", "inherit"),
    "tee": ("inherit", "pipe", "pipe"),
}


class ProcessSandbox:
    """One policy, one private localhost, and every process that runs under them.

    Make one with `create`. It belongs to the event loop that made it.
    """

    def __init__(
        self, enforcer: Enforcer, paths: PathRules, limits: Limits, supervisor: Supervisor
    ) -> None:
        self._enforcer, self._paths, self._limits = enforcer, paths, limits
        self._supervisor = supervisor
        self._exposed: list[ExposedPort] = []
        self._closing: asyncio.Future[None] | None = None

    @classmethod
    async def create(
        cls,
        *,
        writable_roots: Iterable[StrPath] = (),
        readable_roots: Iterable[StrPath] = (),
        scratch_dir: StrPath | None = None,
        secret_paths: Iterable[StrPath] = (),
        deny_read: Iterable[StrPath] = (),
        deny_write: Iterable[StrPath] = (),
        games_root: StrPath | None = None,
        other_games: Iterable[StrPath] = (),
        allowed_domains: Iterable[str] = (),
        intranet_domains: Iterable[str] = (),
        denied_domains: Iterable[str] = (),
        path_resolver: Callable[[], str] | None = None,
        own_home: StrPath | None = None,
        memory_mib: int | None = None,
        max_processes: int | None = None,
        disk_reserve_mib: int | None = None,
    ) -> Self:
        """Check the rules, start the sandbox and prove it with a probe.

        Raises Refused for bad rules and SetupProblem if this machine cannot sandbox.
        """
        config = SandboxConfig(
            PathRules.of(readable_roots, writable_roots, deny_read, deny_write),
            SiteRules.of(allowed_domains, intranet_domains, denied_domains),
            path_list(secret_paths),
            games_root,
            list(other_games),
            scratch_dir,
            own_home,
            path_resolver,
        )
        limits = Limits.of(memory_mib, max_processes, disk_reserve_mib)
        sandbox = cls(_enforcer_for(config), config.paths, limits, Supervisor())
        try:
            await sandbox._enforcer.open()
        except BaseException as error:
            await sandbox.close()
            if isinstance(error, OSError):
                raise SandboxError(f"The sandbox could not be set up: {error}.") from error
            raise
        return sandbox

    @property
    def capabilities(self) -> Capabilities:
        return self._enforcer.capabilities

    @property
    def scratch_dir(self) -> Path:
        """The host's path of the folder that processes know as TMPDIR."""
        return Path(self._enforcer.scratch_on_host)

    @property
    def closed(self) -> bool:
        """Whether `close` was called, or the sandbox's launcher has died."""
        return self._closing is not None or not self._enforcer.alive

    async def run(
        self,
        command: Command,
        *,
        cwd: StrPath | None = None,
        stdin: str | bytes | None = None,
        env: Mapping[str, str] | None = None,
        replace_env: bool = False,
        timeout: float | None = 600,
        output_cap: int = 256 * 1024,
        label: str = "",
        on_output: Callable[[StreamName, str], None] | None = None,
        overlay: Overlay | None = None,
        memory_mib: int | None = None,
        max_processes: int | None = None,
        disk_reserve_mib: int | None = None,
        streams: Streams = "capture",
    ) -> RunResult:
        """Run an argv, or a string with `sh -c`, to its end. Canceling ends the whole tree."""
        positive("output cap", output_cap)
        if streams not in _STREAM_MODES:
            raise Refused(f"streams must be one of {', '.join(_STREAM_MODES)}, not {streams!r}.")
        stream_modes = (
            _STREAM_MODES[streams] if stdin is None else ("pipe", *_STREAM_MODES[streams][1:])
        )
        data = stdin.encode(errors="surrogateescape") if isinstance(stdin, str) else stdin
        limits = Limits.of(memory_mib, max_processes, disk_reserve_mib)
        request = self._request(
            command, cwd, env, replace_env, timeout, label, overlay, limits, stream_modes
        )
        collector = Collector(output_cap, on_output, echo=streams == "tee")
        child, explain = await self._start(request)
        try:
            async with child:
                result = await collector.collect(child, data)
            stdout, stderr = collector.stdout.text(), collector.stderr.text()
            errors = f"{stdout}\n{stderr}" if result.exit_code else stderr
            blocked = await explained(explain, errors) if errors else ()
        except asyncio.CancelledError:
            with contextlib.suppress(SandboxError):
                self._enforcer.report_later((await child.wait()).violations)
            raise
        result = dataclasses.replace(
            result,
            stdout=stdout,
            stderr=stderr,
            truncated=collector.stdout.truncated or collector.stderr.truncated,
            violations=(*result.violations, *blocked),
        )
        if self._supervisor.is_result_ignored(label):
            self._enforcer.report_later(result.violations)
        self._supervisor.on_result(result)
        return result

    async def spawn(
        self,
        command: Command,
        *,
        cwd: StrPath | None = None,
        env: Mapping[str, str] | None = None,
        replace_env: bool = False,
        timeout: float | None = None,
        label: str = "",
        overlay: Overlay | None = None,
        memory_mib: int | None = None,
        max_processes: int | None = None,
        disk_reserve_mib: int | None = None,
        line_limit: int = 1 << 16,
    ) -> Child:
        """Start a long-lived process with three pipes. It ends at the latest with the sandbox."""
        stream_modes: tuple[StreamMode, StreamMode, StreamMode] = ("pipe", "pipe", "pipe")
        limits = Limits.of(memory_mib, max_processes, disk_reserve_mib)
        request = self._request(
            command, cwd, env, replace_env, timeout, label, overlay, limits, stream_modes
        )
        return (await self._start(request, line_limit))[0]

    def allow_write(self, path: StrPath) -> None:
        """Open a path for writing, from the next process on. Denies still win."""
        self._add(PathRules.of(writable=[path]))

    def deny_write(self, path: StrPath) -> None:
        """Make a path read-only, from the next process on."""
        self._add(PathRules.of(deny_write=[path]))

    def open_domains(self, domains: Iterable[str], *, intranet: bool = False) -> Opening:
        """Let every process of this sandbox reach these hosts, until the opening is closed."""
        self._check_open()
        sites = SiteRules.of((), domains) if intranet else SiteRules.of(domains)
        return self._enforcer.open_domains(sites)

    def expose(self, port: int, *, host_port: int = 0) -> ExposedPort:
        """Forward a port of the host's loopback (any free one by default) to a port inside."""
        self._check_open()
        exposed = self._enforcer.expose(port, host_port)
        self._exposed = [each for each in self._exposed if not each.closed] + [exposed]
        return exposed

    def listen(self, port: int = 0) -> socket.socket:
        """Make a listening socket on the sandbox's 127.0.0.1. The caller serves and closes it."""
        self._check_open()
        return self._enforcer.listen(check_port(port, allow_any=True))

    def take_violations(self) -> tuple[Violation, ...]:
        """Take what was quarantined for crashed or canceled runs. Else the next result has it."""
        return tuple(self._enforcer.take_unreported())

    async def close(self) -> None:
        """End every process and remove the private folders. Safe to call again."""
        if self._closing is None:
            for exposed in self._exposed:
                exposed.close()
            self._closing = asyncio.ensure_future(self._enforcer.close())
        try:
            await uninterrupted(self._closing)
        finally:
            self._supervisor.on_close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _start(self, request: RunRequest, line_limit: int = 1 << 16) -> tuple[Child, Explain]:
        child, explain = await self._enforcer.start(request, line_limit)
        self._supervisor.on_start(request.label, child, partial(explained, explain))
        return child, explain

    def _check_open(self) -> None:
        if self.closed:
            raise SandboxError("The sandbox is closed. Create a new one.")

    def _add(self, more: PathRules) -> None:
        self._check_open()
        paths = self._paths.plus(more)
        self._enforcer.check(paths)
        self._paths = paths

    def _request(
        self,
        command: Command,
        cwd: StrPath | None,
        env: Mapping[str, str] | None,
        replace_env: bool,
        timeout: float | None,
        label: str,
        overlay: Overlay | None,
        limits: Limits,
        stream_modes: tuple[StreamMode, StreamMode, StreamMode],
    ) -> RunRequest:
        extra = self._supervisor.restrict(overlay or Overlay())
        self._check_open()
        paths = PathRules.of(
            extra.readable_roots, extra.writable_roots, extra.deny_read, extra.deny_write
        )
        sites = SiteRules.of(extra.allowed_domains, extra.intranet_domains, extra.denied_domains)
        if extra.offline and sites.allowed:
            raise Refused("An offline run cannot have domains opened. Choose one of the two.")
        return RunRequest(
            argv=argv_of(command),
            cwd=None if cwd is None else absolute(cwd),
            env={**extra.grants, **(env or {})},
            replace_env=replace_env,
            paths=self._paths.plus(paths),
            sites=sites,
            git_writable=extra.git_writable,
            offline=extra.offline,
            timeout=positive("timeout", timeout),
            label=label,
            stream_modes=stream_modes,
            **self._limits.stricter(limits)._asdict(),
        )


def _enforcer_for(config: SandboxConfig) -> Enforcer:
    if interpreter.through_wsl():
        from .windows.enforcer import WslEnforcer

        return WslEnforcer(config)
    if sys.platform not in ("linux", "darwin"):
        raise SetupProblem(
            "unsupported_platform",
            "The sandbox doesn’t run on this system",
            "Playpen can keep an agent inside a game’s folder only on Linux, macOS and "
            "Windows, so the agent stays off here.",
        )
    from .local import LocalEnforcer

    return LocalEnforcer(config)
