"""The names of the tools, for the layers that lie below the tools themselves."""

import re

TOOL_NAMES = (
    "use_starter",
    "list_files",
    "search",
    "read_file",
    "write_file",
    "edit_file",
    "run_command",
    "playtest",
    "play",
    "run_checks",
    "set_plan",
    "install_packages",
    "find_art",
    "use_art",
    "make_sound",
    "make_picture",
    "ask",
    "remember",
    "use_skill",
    "look_up",
)
"""The built-in tools, in the order that a model sees. Each is in engines/tools/definitions/."""

SERVERS_FILE = "mcp.toml"
SERVER_NAME = r"[a-z][a-z0-9-]{0,19}"
SERVER_PREFIX = "mcp__"
"""A tool of one of the user's MCP servers is mcp__SERVER__TOOL."""
EVERY_SERVER = "mcp"


def is_of_servers(name: str) -> bool:
    """Say whether a name stands for the tools of every MCP server, of one, or for one tool."""
    return bool(re.fullmatch(rf"{EVERY_SERVER}(__{SERVER_NAME}(__[a-z0-9_-]+)?)?", name))


def groups_of(name: str) -> set[str]:
    """Return the names that cover this tool in a list of tools: its own, and its server's."""
    parts = name.split("__", 2) if name.startswith(SERVER_PREFIX) else [name]
    return {"__".join(parts[: at + 1]) for at in range(len(parts))}
