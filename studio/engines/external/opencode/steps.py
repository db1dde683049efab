"""Puts a call of one of OpenCode's tools in the studio's terms."""

import re
import shlex

from studio.engines.external.acp.call_tracker import TrackedCall
from studio.engines.external.interface import MCP_NAME, AgentStep

_TOOLS = {
    "read": ("read_file", {"path": "filePath"}),
    "write": ("write_file", {"path": "filePath", "content": "content"}),
    "edit": ("edit_file", {"path": "filePath", "old": "oldString", "new": "newString"}),
}
_HARMLESS = ("todowrite", "invalid")  # The second tells the model that it called no real tool.
_FILE_HEADER = re.compile(r"^\*\*\* (Add File|Update File|Delete File|Move to):(.*)$", re.MULTILINE)


def steps_of(call: TrackedCall, game: str) -> list[AgentStep]:
    """Translate a call into steps. A call of one of the studio's tools has none."""
    name, arguments = call.name, call.arguments
    if name.startswith(f"{MCP_NAME}_"):
        return []
    if name == "bash":
        command, folder = arguments.get("command"), arguments.get("workdir") or game
        if isinstance(command, str) and folder not in (game, "."):
            command = f"cd {shlex.quote(str(folder))} && {command}"
        return [AgentStep("", "run_command", {"command": command})]
    if name in _TOOLS:
        tool, names = _TOOLS[name]
        return [
            AgentStep(
                "", tool, {ours: arguments[its] for ours, its in names.items() if its in arguments}
            )
        ]
    if name == "apply_patch" and (steps := _patch_steps(str(arguments.get("patchText")))):
        return steps
    return [AgentStep("", f"opencode_{name}", arguments, harmless=name in _HARMLESS)]


def _patch_steps(patch: str) -> list[AgentStep]:
    """Make one step for each file. A moved file is deleted in one place and edited in the other."""
    parts, steps = _FILE_HEADER.split(patch)[1:], []
    for index in range(0, len(parts), 3):
        action, path, body = parts[index : index + 3]
        lines = body.split("\n")
        old, new = ("\n".join(each[1:] for each in lines if each[:1] == sign) for sign in "-+")
        if action == "Delete File" or parts[index + 3 : index + 4] == ["Move to"]:
            old = old or "[the whole file]"
        if action == "Add File":
            steps.append(
                AgentStep(str(index), "write_file", {"path": path.strip(), "content": new})
            )
        else:
            change = {"path": path.strip(), "old": old, "new": new}
            steps.append(AgentStep(str(index), "edit_file", change))
    return steps
