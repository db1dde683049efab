"""Lists the tests' own MCP server as one of the user's."""

from pathlib import Path

from studio.engines.mcp.config import McpServerConfig, save_server
from tests.support.machine import mark

SCRIPT = str(Path(__file__).with_name("mcp_server.js"))


def add_server(name="box", mode="fine", **more):
    """Save the server, and return an argument by which its process can be found."""
    tag = mark()
    save_server(McpServerConfig(name, "node", (SCRIPT, mode, tag), **more))
    return tag
