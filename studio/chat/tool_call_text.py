"""Says what the agent's tool calls do, in a creator's words."""

import json
import re
from collections.abc import Sequence
from typing import NamedTuple

from studio.base.events import ToolCall
from studio.base.text import whole_text
from studio.base.tool_names import is_of_servers
from studio.models.interface import Busy

_MAX_SUBJECT = 80

# For each tool: the argument that says what it works on, and the verb while and after it runs.
_WORDS = {
    "list_files": ("", "Looking at the files", "Looked at the files"),
    "search": ("pattern", "Searching for", "Searched for"),
    "read_file": ("path", "Reading", "Read"),
    "write_file": ("path", "Writing", "Wrote"),
    "edit_file": ("path", "Editing", "Edited"),
    "run_command": ("command", "Running", "Ran"),
    "playtest": ("", "Playing the game", "Played the game"),
    "install_packages": ("", "Installing packages", "Installed packages"),
    "ask": ("", "Asking you", "Asked you"),
    "remember": ("", "Updating its notes", "Updated its notes"),
    "use_skill": ("name", "Reading the skill", "Read the skill"),
    "request_access": ("", "Asking for access", "Asked for access"),
}


class ToolCallText(NamedTuple):
    tool: str
    subject: str
    """The file, pattern or command, in full."""
    doing: str
    done: str


def describe_call(call: ToolCall) -> ToolCallText:
    if is_of_servers(call.name) and len(parts := call.name[:64].split("__", 2)) == 3:
        tool = f"{parts[2]} of the server {parts[1]}"
        return ToolCallText(call.name, "", f"Using {tool}", f"Used {tool}")
    if call.name not in _WORDS:
        is_plain = re.fullmatch(r"\w{1,40}", call.name, re.ASCII)
        tool = f"the tool {call.name}" if is_plain else "an unknown tool"
        return ToolCallText(call.name, "", f"Trying {tool}", f"Tried {tool}")
    key, doing, done = _WORDS[call.name]
    try:
        subject = str(json.loads(call.arguments, strict=False)[key])
    except (ValueError, LookupError, TypeError, RecursionError):
        subject = ""
    short = " ".join(whole_text(subject[: 4 * _MAX_SUBJECT]).split())
    if len(short) > _MAX_SUBJECT:
        short = short[: _MAX_SUBJECT - 1] + "…"
    if key and not short:
        short = {"command": "a command", "name": ""}.get(key, "a file")
    return ToolCallText(call.name, subject, f"{doing} {short}".strip(), f"{done} {short}".strip())


def summarize(steps: Sequence[ToolCallText]) -> str:
    """Such as "Edited 3 files, ran a command"."""

    def counted(verb: str, count: int, noun: str) -> str:
        return "" if count == 0 else f"{verb} a {noun}" if count == 1 else f"{verb} {count} {noun}s"

    def subjects(*tools: str) -> set[str]:
        return {step.subject for step in steps if step.tool in tools}

    parts = [
        "looked around" if subjects("list_files", "search") else "",
        counted("used", len(subjects("use_skill")), "skill"),
        counted("read", len(subjects("read_file")), "file"),
        counted("edited", len(subjects("write_file", "edit_file")), "file"),
        counted("ran", sum(step.tool == "run_command" for step in steps), "command"),
        "installed packages" if subjects("install_packages") else "",
        "played the game" if subjects("playtest") else "",
        counted("tried", len({step.tool for step in steps} - _WORDS.keys()), "tool"),
        "asked you" if subjects("ask", "request_access") else "",
        "updated its notes" if subjects("remember") else "",
    ]
    return ", ".join(filter(None, parts)).capitalize()


def describe_busy(busy: Busy) -> str:
    """While the model thinks, or writes out a call that has yet to run."""
    if busy.tool is None:
        return "Thinking…"
    doing = "Writing code" if busy.tool in ("write_file", "edit_file") else "Preparing a step"
    return f"{doing}… {busy.characters:,} characters"
