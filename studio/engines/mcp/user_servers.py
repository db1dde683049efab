"""The user's own MCP servers, for the length of one turn. With none listed, this loads nothing."""

import contextlib
import os
from collections.abc import AsyncIterator

from studio.base.paths import config_file
from studio.base.tool_names import SERVERS_FILE
from studio.engines.interface import Servers, TurnContext


@contextlib.asynccontextmanager
async def start_user_servers(turn: TurnContext) -> AsyncIterator[Servers | None]:
    """Run them until the block ends. A server that fails is a notice, and the turn goes on."""
    if not os.path.lexists(config_file(SERVERS_FILE)):
        yield None
        return
    from studio.engines.mcp.server_pool import McpServerPool

    async with contextlib.aclosing(McpServerPool(turn)) as pool:
        await pool.start()
        yield pool
