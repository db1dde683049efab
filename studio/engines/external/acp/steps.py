"""Puts any ACP agent's tool call in the studio's terms, by the kind that the agent gives it."""

import re
import shlex

from studio.engines.external.acp.call_tracker import TrackedCall
from studio.engines.external.interface import MCP_NAME, AgentStep

# The protocol has no field for a tool's server, so agents put it in the name or the title.
_STUDIO_TOOL = re.compile(
    rf"(Tool: |mcp(__|[_.:/]))?{MCP_NAME}(__|[_./]|: ?)[\w.-]+|[\w.-]+ \({MCP_NAME} MCP Server\)"
)
_PATH_NAMES = ("path", "file_path", "filePath", "filepath", "absolute_path")


def steps_of(call: TrackedCall) -> list[AgentStep]:
    """Translate a call into steps. A call of one of the studio's tools has none."""
    named = [call.name, call.title] if call.kind in ("", "other") else [call.name]
    if any(map(_STUDIO_TOOL.fullmatch, named)):
        return []
    arguments = call.arguments
    paths = call.paths or [arguments[name] for name in _PATH_NAMES if name in arguments][:1]
    match call.kind:
        case "execute":
            command = arguments.get("command") or arguments.get("cmd") or ""
            return [AgentStep("", "run_command", {"command": _as_text(command)})]
        case "read":
            return [AgentStep(str(path), "read_file", {"path": path}) for path in paths or ["."]]
        case "search":
            pattern = arguments.get("pattern") or arguments.get("query") or call.title
            return [AgentStep("", "search", {"pattern": pattern, "path": next(iter(paths), ".")})]
        case "edit" | "delete" | "move" if paths or call.diffs:
            paths = call.paths if call.diffs else paths
            return [_change(call, path) for path in dict.fromkeys([*call.diffs, *map(str, paths)])]
        case _:
            is_thought = call.kind == "think" and "prompt" not in arguments  # Or it is a sub-agent.
            # By its kind: by its name, the guard might take it for a tool of the studio's.
            tool, about = f"{call.kind or 'other'}_tool", {"title": call.title, "input": arguments}
            return [AgentStep("", tool, about, harmless=is_thought)]


def _change(call: TrackedCall, path: str) -> AgentStep:
    diff = call.diffs.get(path)
    if diff and diff.old_text:
        return AgentStep(
            path, "edit_file", {"path": path, "old": diff.old_text, "new": diff.new_text}
        )
    content = (
        diff.new_text if diff else call.arguments.get("content", f"[{call.kind}] {call.title}")
    )
    return AgentStep(path, "write_file", {"path": path, "content": content})


def _as_text(command: object) -> object:
    match command:
        case [str(shell), "-c" | "-lc", str(script)] if re.search(r"(^|/)(ba|z|da)?sh$", shell):
            return script
        case [*words]:
            return shlex.join(map(str, words))
        case _:
            return command
