"""The user's own MCP servers, for the length of one turn. With none listed, this loads nothing."""

import contextlib
import dataclasses
import os
from collections.abc import AsyncIterator

from studio.base.paths import config_file
from studio.base.tool_names import SERVERS_FILE
from studio.engines.interface import TurnContext


@contextlib.asynccontextmanager
async def with_user_servers(turn: TurnContext) -> AsyncIterator[TurnContext]:
    """Yields the turn with their tools. A server that fails is a notice, and the turn goes on."""
    if not os.path.lexists(config_file(SERVERS_FILE)):
        yield turn
        return
    from studio.engines.mcp.server_pool import McpServerPool

    async with contextlib.aclosing(McpServerPool(turn)) as team:
        await team.start()
        yield dataclasses.replace(turn, servers=team)
