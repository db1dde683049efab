"""Claude Code's tools, in the studio's words. No I/O."""

import posixpath
from collections.abc import Mapping
from typing import Any, NamedTuple

import msgspec

from studio.engines.external.interface import MCP_NAME, AgentStep, whole_file_diff

_PATHS = ("file_path", "path")


class _Tool(NamedTuple):
    name: str
    arguments: Mapping[str, str]
    """The studio's name for each of Claude Code's."""


TOOLS = {
    "Bash": _Tool("run_command", {"command": "command"}),
    "Read": _Tool("read_file", {"file_path": "path"}),
    "Write": _Tool("write_file", {"file_path": "path", "content": "content"}),
    "Edit": _Tool("edit_file", {"file_path": "path", "old_string": "old", "new_string": "new"}),
    "Glob": _Tool("list_files", {"path": "path", "pattern": "pattern"}),
    "Grep": _Tool("search", {"pattern": "pattern", "path": "path"}),
}
"""The only tools that it is offered: no sub-agent, web, question, plan or skill tool."""


class _Hunk(msgspec.Struct, rename="camel"):
    old_start: int
    old_lines: int
    new_start: int
    new_lines: int
    lines: list[str]


class _Change(msgspec.Struct, rename="camel"):
    structured_patch: list[_Hunk]
    type: str = ""
    content: str = ""


def is_studio_tool(tool: str) -> bool:
    return tool.startswith(f"mcp__{MCP_NAME}__")


def with_absolute_paths(tool: str, given: Mapping[str, Any], game: str) -> dict[str, Any]:
    """Make each path absolute: Claude Code trims a path and expands "~", and the guard does not."""
    paths = {name: given.get(name) for name in _PATHS if tool in TOOLS}
    return dict(given) | {
        name: posixpath.normpath(posixpath.join(game, path.strip()))
        for name, path in paths.items()
        if isinstance(path, str)
    }


def as_step(step_id: str, tool: str, given: Mapping[str, Any]) -> AgentStep:
    if (known := TOOLS.get(tool)) is None:
        # Or a tool that merely shares a name with one of the studio's would be judged as that.
        is_namesake = any(tool == each.name for each in TOOLS.values())
        return AgentStep(step_id, f"claude_{tool}" if is_namesake else tool, given)
    arguments = {ours: given[its] for its, ours in known.arguments.items() if its in given}
    return AgentStep(step_id, known.name, arguments)


def diff_of(details: object) -> str:
    """Make a diff of a step's `tool_use_result`. It is empty unless the step changed a file."""
    try:
        change = msgspec.convert(details, _Change)
    except msgspec.ValidationError:
        return ""
    if change.type == "create":
        return whole_file_diff("+", change.content)
    return "\n".join(
        "\n".join([f"@@ -{h.old_start},{h.old_lines} +{h.new_start},{h.new_lines} @@", *h.lines])
        for h in change.structured_patch
    )
