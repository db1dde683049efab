"""One of the user's MCP servers, in a sandbox of its own.

It reaches its listed hosts, reads its listed folders and writes its own home. No game is open to
it for writing, and the chat's game is not even readable: so the agent cannot edit its program.
"""

import asyncio
import contextlib
import os
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import NamedTuple

from studio.base.config.rules import load_rules
from studio.base.errors import StudioError
from studio.base.paths import data_folder
from studio.base.text import whole_text
from studio.engines.interface import ServerResult
from studio.engines.mcp.client import MAX_BYTES, ErrorResponse, McpClient, ServerBroken
from studio.engines.mcp.config import McpServerConfig
from studio.engines.mcp.tool_adapter import AdaptedTool, adapt_result, adapt_tools
from studio.engines.tools.result_text import cut
from studio.games.access.access_monitor import AccessMonitor
from studio.games.access.game_sandbox import GameSandbox
from studio.games.access.restrictions import Restrictions
from studio.games.library import games_root
from studio.guard.grants import Secrets
from studio.models.dialect import Json
from studio.sandbox import Child, Overlay, SandboxError
from studio.sandbox.host.cancellation import uninterrupted
from studio.sandbox.host.guest_paths import path_inside
from studio.sandbox.host.search_path import toolchain_path

START_SECONDS = 60.0  # At its first start, npx downloads it.
CALL_SECONDS = 300.0
_MAX_STARTS = 3  # In one turn.


class _RunningServer(NamedTuple):
    sandbox: GameSandbox
    child: Child
    client: McpClient
    restrictions: Restrictions


def home_of(name: str) -> Path:
    return data_folder("agents", f"mcp.{name}")


def restrictions_for(game_id: str | None, folder: Path) -> Restrictions:
    """Gather the creator's denies for a server.

    Nobody is asked on a server's behalf, so a rule that asks denies.
    """
    rules = load_rules(game_id, folder)
    unread = (str(folder), *rules.targets("deny", "Read"), *rules.targets("ask", "Read"))
    sites = (*rules.targets("deny", "Domain"), *rules.targets("ask", "Domain"))
    return Restrictions(deny_read=unread, denied_domains=sites)


class ServerProcess:
    """A server's process and client. A failure raises `mcp_failed`, and leaves no process."""

    def __init__(
        self,
        entry: McpServerConfig,
        secrets: Secrets,
        restrictions: Callable[[], Restrictions],
        monitor: AccessMonitor | None = None,
    ) -> None:
        self.entry, self._secrets, self._restrictions, self._monitor = (
            entry,
            secrets,
            restrictions,
            monitor,
        )
        self._running: _RunningServer | None = None
        self._starts, self._lock = 0, asyncio.Lock()
        self.tools: list[AdaptedTool] = []
        self.unusable = 0
        """How many of its tools were left out."""

    async def start(self) -> None:
        self._starts += 1
        async with self._stop_on_failure():
            client = (await self._spawn()).client
            async with asyncio.timeout(START_SECONDS):
                tools = await client.connect()
        self.tools = adapt_tools(self.entry.name, tools, self._secrets.mask)
        self.unusable = len(tools) - len(self.tools)

    async def call(self, own_name: str, arguments: Json) -> ServerResult:
        """Call a tool. The server is restarted first if it has failed, or a deny has changed."""
        async with self._lock:
            if self._running and (
                self._running.restrictions != self._restrictions()
                or not self._running.child.running
            ):
                await self.stop()
            if not self._running:
                if self._starts >= _MAX_STARTS:
                    raise self._failure("keeps failing, and is off until the next message")
                await self.start()
            assert self._running
            client, params = self._running.client, {"name": own_name, "arguments": arguments}
            async with self._stop_on_failure(), asyncio.timeout(CALL_SECONDS):
                try:
                    return adapt_result(await client.request("tools/call", params))
                except ErrorResponse as error:
                    return ServerResult(whole_text(str(error)), ok=False)

    async def stop(self, *, gently: bool = True) -> list[str]:
        """End the server, and return what its sandbox blocked."""
        running, self._running = self._running, None
        return await uninterrupted(_end(running, gently)) if running else []

    async def _spawn(self) -> _RunningServer:
        entry, restrictions, home = self.entry, self._restrictions(), home_of(self.entry.name)
        for grant in entry.secrets_profile.grants:
            if not await self._secrets.has(entry.secrets_profile.name, grant):
                raise ServerBroken(f"needs the secret {grant.name}, which is not set")
        grants = await self._secrets.values_for(entry.secrets_profile)
        folders = [os.path.expanduser(each) for each in entry.folders]
        words = [os.path.expanduser(each) for each in (entry.command, *entry.args)]
        paths = [each for each in words if os.path.isabs(each) and os.path.exists(each)]
        sandbox = await GameSandbox.open(
            lambda: restrictions,
            self._monitor,
            readable_roots=[*folders, *filter(os.path.isfile, paths)],
            own_home=home,
            games_root=games_root(),
            path_resolver=toolchain_path,
        )
        try:
            inside = path_inside(home)
            cache = f"{inside}/.cache"
            own = {"HOME": inside, "XDG_CACHE_HOME": cache, "npm_config_cache": f"{cache}/npm"}
            child = await sandbox.spawn(
                [path_inside(each) if each in paths else each for each in words],
                cwd=home,
                env=own | entry.variables,
                overlay=Overlay(allowed_domains=entry.hosts, grants=grants),
                label=f"MCP server {entry.name}",
                line_limit=MAX_BYTES,
            )
        except BaseException:
            await sandbox.close()
            raise
        self._running = _RunningServer(
            sandbox, child, McpClient(child, self._secrets.mask), restrictions
        )
        return self._running

    @contextlib.asynccontextmanager
    async def _stop_on_failure(self) -> AsyncIterator[None]:
        """End the process if anything goes wrong in the block: after Stop, nothing may go on."""
        try:
            yield
        except BaseException as error:
            words = self._running.client.output_tail if self._running else ""
            blocked = await self.stop(gently=False)
            match error:
                case ServerBroken():
                    what = str(error)
                case TimeoutError():
                    what = "did not answer in time, and was stopped"
                case ErrorResponse():
                    what, words = "would not list its tools", str(error)
                case StudioError() | SandboxError():
                    what, blocked = "could not be started", [str(error)]
                case _:
                    raise
            raise self._failure(what, words and f"It said: “{words}”", *blocked[:3]) from None

    def _failure(self, what: str, *details: str) -> StudioError:
        parts = [f"The MCP server “{self.entry.name}” {what}.", *filter(None, details)]
        text = " ".join(cut(self._secrets.mask(each), 500) for each in parts)
        return StudioError(whole_text(text), code="mcp_failed")


async def _end(running: _RunningServer, gently: bool) -> list[str]:
    async with running.sandbox:
        with contextlib.suppress(SandboxError):
            await running.client.close(gently=gently)
        with contextlib.suppress(SandboxError):
            return [each.detail for each in (await running.child.stop()).violations]
    return []
