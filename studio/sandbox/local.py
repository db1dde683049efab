"""Enforces with the kernel that the studio itself runs on."""

import asyncio
import contextlib
import os
import socket
import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from .child import Child
from .enforcer import Explain, RunRequest, SandboxConfig
from .errors import Refused
from .host.cancellation import uninterrupted
from .host.locations import make_private_folder
from .launch import Backend
from .policy.base_policy import BasePolicy, SystemLayout, linux_layout
from .policy.rules import PathRules
from .proxy.access import Opening, ProxyPolicy, SiteRules
from .proxy.forward import ExposedPort
from .proxy.server import Proxy
from .results import Capabilities, Violation


class Platform(NamedTuple):
    layout: SystemLayout
    backend: Callable[[BasePolicy], Backend]


def running_platform() -> Platform:
    if sys.platform == "darwin":
        from .macos.backend import MacBackend
        from .macos.machine import this_mac

        mac = this_mac()
        return Platform(mac.layout, partial(MacBackend, mac))
    from .linux.backend import LinuxBackend

    return Platform(linux_layout(), lambda base: LinuxBackend(base.untrusted))


class LocalEnforcer:
    def __init__(self, config: SandboxConfig) -> None:
        self._config = config
        self.gate = ProxyPolicy(config.sites)
        self._parts = contextlib.AsyncExitStack()

    async def open(self) -> None:
        platform = running_platform()
        base = await asyncio.to_thread(base_policy_of, self._config, platform.layout)
        await uninterrupted(self._open(platform, base))

    async def _open(self, platform: Platform, base: BasePolicy) -> None:
        self._backend = platform.backend(base)
        self._parts.push_async_callback(self._backend.close)
        # These load while the launcher starts.
        from .policy.policy_builder import PolicyBuilder
        from .runner import SandboxRunner

        paths = self._config.paths
        PolicyBuilder(base, paths, git_writable=False)  # Refuses before anything is made.
        game = base.disk().resolve(paths.writable[0]).real if paths.writable else None
        private = await asyncio.to_thread(self._backend.private_folders, game)
        self._parts.push_async_callback(asyncio.to_thread, private.close)
        for folder in filter(None, (base.scratch, base.own_home)):
            make_private_folder(folder.real)
        await self._backend.ready()
        proxy = Proxy(self.listen(0), self.gate)
        self._parts.callback(proxy.close)
        self._runner = SandboxRunner(base, private, self._backend, proxy)
        self._parts.push_async_callback(self._runner.close)
        self._runner.check(paths)
        await self._backend.prove(self._runner)

    async def close(self) -> None:
        await self._parts.aclose()

    @property
    def alive(self) -> bool:
        return self._backend.alive

    @property
    def capabilities(self) -> Capabilities:
        return self._backend.capabilities

    @property
    def scratch_on_host(self) -> str:
        return self._runner.scratch_on_host

    def check(self, paths: PathRules) -> None:
        self._runner.check(paths)

    async def start(self, request: RunRequest, line_limit: int = 1 << 16) -> tuple[Child, Explain]:
        child, plan = await self._runner.start(request, line_limit)
        return child, partial(self._backend.explain, plan)

    def open_domains(self, sites: SiteRules) -> Opening:
        return self.gate.open(sites)

    def expose(self, port: int, host_port: int) -> ExposedPort:
        return self._backend.expose(port, host_port)

    def listen(self, port: int) -> socket.socket:
        listener = self._backend.make_listener()
        try:
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            listener.bind(("127.0.0.1", port))
            listener.listen(socket.SOMAXCONN)
        except OSError as error:
            listener.close()
            raise Refused(f"Port {port} in the sandbox cannot be used: {error.strerror}.") from None
        return listener

    def take_unreported(self) -> Sequence[Violation]:
        return self._runner.children.take_unreported()

    def report_later(self, violations: Sequence[Violation]) -> None:
        self._runner.children.report_later(violations)


def base_policy_of(config: SandboxConfig, layout: SystemLayout | None = None) -> BasePolicy:
    """Look at the disk and build a sandbox's base policy. Blocks."""
    return BasePolicy(
        config.paths,
        layout=layout,
        secret_paths=config.secret_paths,
        games_root=config.games_root,
        other_games=config.other_games,
        scratch_dir=config.scratch_dir,
        own_home=config.own_home,
        path=config.path_resolver() if config.path_resolver else os.environ.get("PATH", os.defpath),
    )
