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

from studio.base.errors import StudioError
from studio.base.paths import data_folder
from studio.base.rules import load_rules
from studio.base.text import whole_text
from studio.engines.interface import Served
from studio.engines.mcp.client import MAX_BYTES, Broken, Declined, McpClient
from studio.engines.mcp.config import McpServerConfig
from studio.engines.mcp.tool_adapter import AdaptedTool, offers_of, served_from
from studio.engines.tools.result_text import cut
from studio.games.access.access_monitor import AccessMonitor
from studio.games.access.game_sandbox import AGENT_MEMORY_MIB, GameSandbox
from studio.games.access.restrictions import Restrictions
from studio.games.library import games_root
from studio.guard.grants import Secrets
from studio.models.dialect import Json
from studio.sandbox import Child, Overlay, SandboxError
from studio.sandbox.child import uninterrupted
from studio.sandbox.host.guest_paths import path_inside
from studio.sandbox.host.search_path import toolchain_path

START_SECONDS = 60.0  # At its first start, npx downloads it.
CALL_SECONDS = 300.0
_MAX_STARTS = 3  # In one turn.


class _Live(NamedTuple):
    sandbox: GameSandbox
    child: Child
    client: McpClient
    restrictions: Restrictions


def home_of(name: str) -> Path:
    return data_folder("agents", f"mcp.{name}")


def restrictions_for(game_id: str | None, folder: Path) -> Restrictions:
    """Nobody is asked on a server's behalf, so a rule that asks denies."""
    rules = load_rules(game_id, folder)
    unread = (str(folder), *rules.targets("deny", "Read"), *rules.targets("ask", "Read"))
    sites = (*rules.targets("deny", "Domain"), *rules.targets("ask", "Domain"))
    return Restrictions(deny_read=unread, denied_domains=sites)


class ServerProcess:
    """Its failures are StudioError with the code `mcp_failed`, and leave no process."""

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
        self._live: _Live | None = None
        self._starts, self._one_at_a_time = 0, asyncio.Lock()
        self.offers: list[AdaptedTool] = []
        self.unusable = 0
        """How many of its tools are not among the offers."""

    async def start(self) -> None:
        self._starts += 1
        async with self._watched():
            client = (await self._spawn()).client
            async with asyncio.timeout(START_SECONDS):
                tools = await client.begin()
        self.offers = offers_of(self.entry.name, tools, self._secrets.mask)
        self.unusable = len(tools) - len(self.offers)

    async def call(self, own_name: str, arguments: Json) -> Served:
        """Starts it afresh if it has failed, or the creator's denies have changed."""
        async with self._one_at_a_time:
            if self._live and (
                self._live.restrictions != self._restrictions() or not self._live.child.running
            ):
                await self.stop()
            if not self._live:
                if self._starts >= _MAX_STARTS:
                    raise self._failure("keeps failing, and is off until the next message")
                await self.start()
            assert self._live
            client, params = self._live.client, {"name": own_name, "arguments": arguments}
            async with self._watched(), asyncio.timeout(CALL_SECONDS):
                try:
                    return served_from(await client.request("tools/call", params))
                except Declined as error:
                    return Served(whole_text(str(error)), ok=False)

    async def stop(self, *, gently: bool = True) -> list[str]:
        """Says what the sandbox blocked."""
        live, self._live = self._live, None
        return await uninterrupted(_end(live, gently)) if live else []

    async def _spawn(self) -> _Live:
        entry, restrictions, home = self.entry, self._restrictions(), home_of(self.entry.name)
        for grant in entry.keyholder.grants:
            if not await self._secrets.has(entry.keyholder.name, grant):
                raise Broken(f"needs the secret {grant.name}, which is not set")
        grants = await self._secrets.values_for(entry.keyholder)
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
            memory_mib=AGENT_MEMORY_MIB,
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
        self._live = _Live(sandbox, child, McpClient(child, self._secrets.mask), restrictions)
        return self._live

    @contextlib.asynccontextmanager
    async def _watched(self) -> AsyncIterator[None]:
        """Whatever goes wrong in here ends the process: after Stop, nothing may go on."""
        try:
            yield
        except BaseException as error:
            words = self._live.client.last_words if self._live else ""
            blocked = await self.stop(gently=False)
            match error:
                case Broken():
                    what = str(error)
                case TimeoutError():
                    what = "did not answer in time, and was stopped"
                case Declined():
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


async def _end(live: _Live, gently: bool) -> list[str]:
    async with live.sandbox:
        with contextlib.suppress(SandboxError):
            await live.client.close(gently=gently)
        with contextlib.suppress(SandboxError):
            return [each.detail for each in (await live.child.stop()).violations]
    return []
