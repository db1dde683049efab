"""Says what the agent's tool calls do, in a creator's words."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from studio.base.records.events import ToolCall
from studio.base.text import whole_text
from studio.base.tool_names import is_of_servers
from studio.engines.tools.definitions import request_access
from studio.engines.tools.interface import PREPARING, Tally
from studio.engines.tools.registry import TOOLS
from studio.models.interface import Busy

_MAX_SUBJECT = 80

_UNKNOWN = Tally(80, "tried", "tool")
_WORDS = {name: tool.words for name, tool in TOOLS.items()} | {
    request_access.NAME: request_access.WORDS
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
    words = _WORDS[call.name]
    try:
        subject = str(json.loads(call.arguments, strict=False)[words.subject])
    except (ValueError, LookupError, TypeError, RecursionError):
        subject = ""
    short = " ".join(whole_text(subject[: 4 * _MAX_SUBJECT]).split())
    if len(short) > _MAX_SUBJECT:
        short = short[: _MAX_SUBJECT - 1] + "…"
    if words.subject and not short:
        short = words.no_subject
    doing, done = f"{words.doing} {short}".strip(), f"{words.done} {short}".strip()
    return ToolCallText(call.name, subject, doing, done)


def summarize(steps: Sequence[ToolCallText]) -> str:
    """Sum several calls up in one line, such as "Edited 3 files, ran a command"."""
    subjects: defaultdict[Tally, list[str]] = defaultdict(list)
    for step in steps:
        if words := _WORDS.get(step.tool):
            subjects[words.tally].append(step.subject)
        else:
            subjects[_UNKNOWN].append(step.tool)
    return ", ".join(_phrase(tally, subjects[tally]) for tally in sorted(subjects)).capitalize()


def describe_busy(busy: Busy) -> str:
    """Say that the model is thinking, or is writing out a call that has yet to run."""
    if busy.tool is None:
        return "Thinking…"
    words = _WORDS.get(busy.tool)
    return f"{words.preparing if words else PREPARING}… {busy.characters:,} characters"


def _phrase(tally: Tally, subjects: Sequence[str]) -> str:
    if not tally.noun:
        return tally.verb
    count = len(subjects if tally.counts_repeats else set(subjects))
    return f"{tally.verb} a {tally.noun}" if count == 1 else f"{tally.verb} {count} {tally.noun}s"
