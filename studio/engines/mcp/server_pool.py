"""Starts the servers that a turn's profile allows, and routes calls to them."""

import asyncio

from studio.base.errors import StudioError
from studio.base.records.conversation import ToolSpec
from studio.base.tool_names import SERVER_PREFIX
from studio.engines.interface import ServerResult, TurnContext
from studio.engines.mcp.config import McpServerConfig, load_servers
from studio.engines.mcp.process import ServerProcess, restrictions_for
from studio.engines.notices import notify_once
from studio.games.access.restrictions import EVERY_SITE, Restrictions
from studio.guard.profiles import Profile
from studio.models.dialect import Json
from studio.sandbox.host.cancellation import uninterrupted

_MAX_TOOLS = 90  # OpenAI takes 128, and an agent has a few dozen of its own.
_WHERE = "See Settings, under MCP servers."


class McpServerPool:
    def __init__(self, turn: TurnContext) -> None:
        self._turn = turn
        self._processes: list[ServerProcess] = []
        self._routes: dict[str, tuple[ServerProcess, str]] = {}
        self.specs: list[ToolSpec] = []

    async def start(self) -> None:
        turn, profile = self._turn, self._turn.tool_guard.profile()
        try:
            entries = load_servers()
        except StudioError as error:
            notify_once(turn, f"No MCP server was started. {error}")
            return
        wanted = [each for each in entries if each.enabled and may_start(profile, each.name)]
        async with asyncio.TaskGroup() as group:
            for entry in filter(self._has_its_network, wanted):
                made = ServerProcess(
                    entry,
                    turn.tool_guard.secrets,
                    self._restrictions,
                    turn.workspace.access.monitor,
                )
                self._processes.append(made)
                group.create_task(self._start(made))
        for process in self._processes:
            allowed = [each for each in process.tools if profile.has_server_tool(each.spec.name)]
            taken = allowed[: _MAX_TOOLS - len(self.specs)]
            self.specs += [each.spec for each in taken]
            self._routes |= {each.spec.name: (process, each.own_name) for each in taken}
            if left_out := process.unusable + len(allowed) - len(taken):
                notify_once(
                    turn,
                    f"{left_out} of the tools of the MCP server “{process.entry.name}” cannot be "
                    f"used: they are malformed, too large, or past the limit of {_MAX_TOOLS}.",
                )

    async def call(self, name: str, arguments: Json) -> ServerResult:
        process, own_name = self._routes[name]
        try:
            return await process.call(own_name, arguments)
        except StudioError as error:
            if error.code != "mcp_failed":
                raise
            return ServerResult(str(error), ok=False)

    async def aclose(self) -> None:
        task = asyncio.current_task()
        gently = not (task and task.cancelling())
        await uninterrupted(asyncio.gather(*(each.stop(gently=gently) for each in self._processes)))

    async def _start(self, process: ServerProcess) -> None:
        try:
            await process.start()
        except StudioError as error:
            notify_once(self._turn, f"{error} The agent goes on without it. {_WHERE}")

    def _has_its_network(self, entry: McpServerConfig) -> bool:
        if entry.hosts and EVERY_SITE in self._restrictions().denied_domains:
            text = f"The MCP server “{entry.name}” needs sites, and this chat can reach none."
            notify_once(self._turn, f"{text} It was not started.")
            return False
        return True

    def _restrictions(self) -> Restrictions:
        turn = self._turn
        return turn.workspace.access.restrictions().plus(restrictions_for(turn.game_id, turn.game))


def may_start(profile: Profile, server: str) -> bool:
    """Say whether a profile allows any tool of this server."""
    start = f"{SERVER_PREFIX}{server}__"
    is_named = any(each.startswith(start) for each in profile.tools or ())
    return is_named or profile.has_server_tool(start)
