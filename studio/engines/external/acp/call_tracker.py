"""Follows an ACP agent's tool calls, described piece by piece, and reports them as steps."""

import asyncio
import difflib
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

from studio.engines.external.acp.messages import Chunk, Diff, Location, ToolCallUpdate, read_each
from studio.engines.external.interface import AgentHost, AgentStep

_DIFF_LINES = 5_000  # Beyond this, comparing takes long enough to be felt.
_OPEN_CALLS = 1_000  # Beyond this the oldest is forgotten, so that a flood cannot fill the memory.


@dataclass
class TrackedCall:
    """All that the agent has said of one call."""

    key: str = field(default_factory=lambda: secrets.token_hex(8))
    """The studio's id for it. The agent's own is often the model's, which may recur."""
    name: str = ""
    title: str = ""
    kind: str = ""
    arguments: dict[str, Any] = field(default_factory=dict)
    paths: list[str] = field(default_factory=list)
    diffs: dict[str, Diff] = field(default_factory=dict)
    text: str = ""
    output: Any = None
    shown: dict[str, AgentStep] = field(default_factory=dict)
    is_studio_tool: bool = False
    """Whether it has ever looked like a call of a studio tool. Its title may change later."""
    is_asked: bool = False
    is_permitted: bool = False
    is_refused: bool = False

    def merge(self, update: ToolCallUpdate, game: str) -> None:
        """Merge an update in. Paths are made absolute, as an agent may spell one both ways."""
        self.name, self.kind = update.name or self.name, update.kind or self.kind
        self.title, self.arguments = update.title or self.title, update.raw_input or self.arguments
        locations = read_each(update.locations, Location)
        self.paths = [_absolute(game, each.path) for each in locations] or self.paths
        self.output = self.output if update.raw_output is None else update.raw_output
        texts = (each.content.text for each in read_each(update.content, Chunk))
        self.text = "\n".join(filter(None, texts)) or self.text
        diffs = {_absolute(game, each.path): each for each in read_each(update.content, Diff)}
        # What was shown for approval has the whole file; a result may have only the changed piece.
        self.diffs = diffs | self.diffs if update.status == "completed" else self.diffs | diffs


Translate = Callable[[TrackedCall], list[AgentStep]]
"""Turns a call into steps, or none for a studio tool. An id need only be unique in its call."""


class CallTracker:
    def __init__(self, host: AgentHost, translate: Translate) -> None:
        self._host, self._translate = host, translate
        self.open: dict[str, TrackedCall] = {}

    def is_current(self, call_id: str, *, is_new: bool) -> bool:
        """Tell whether an update belongs to a new or open call, and drop a refused one it replaces.

        An update may trail the end of its call, and a refused call may never get an end.
        """
        if is_new and (call := self.open.get(call_id)) and call.is_refused:
            del self.open[call_id]
        return is_new or call_id in self.open

    def record(self, update: ToolCallUpdate) -> TrackedCall:
        """Record an update, and return its call."""
        call = self.open.setdefault(update.tool_call_id, TrackedCall())
        call.merge(update, self._host.config.game)
        call.is_studio_tool |= not self._translate(call)
        if len(self.open) > _OPEN_CALLS:
            del self.open[next(iter(self.open))]
        return call

    def show(self, call: TrackedCall) -> None:
        if not (call.shown or call.is_studio_tool):
            for step in self._steps(call):
                call.shown[step.id] = step
                self._host.step_started(step)

    async def permit(self, call: TrackedCall) -> str | None:
        """Ask about each step of a call. Return None if all may run, or else the first refusal."""
        call.is_asked, call.is_permitted = True, False
        for step in self._steps(call):
            call.shown[step.id] = step
            if (refusal := await self._host.permit(step)) is not None:
                call.is_refused = True
                return refusal
        call.is_permitted = True
        return None

    async def end(self, call_id: str, ok: bool) -> None:
        call = self.open.pop(call_id)
        self.show(call)
        text = call.text or (call.output if isinstance(call.output, str) else "")
        for step in call.shown.values():
            path = _absolute(self._host.config.game, str(step.arguments.get("path")))
            diff = call.diffs.get(path) if ok else None
            unified = await asyncio.to_thread(_unified_diff, diff) if diff else ""
            await self._host.step_ended(step.id, ok, text, unified)

    def _steps(self, call: TrackedCall) -> list[AgentStep]:
        return [
            AgentStep(f"{call.key} {each.id}", each.tool, each.arguments, each.harmless)
            for each in self._translate(call)
        ]


def _absolute(game: str, path: str) -> str:
    """Make a path absolute. Any ".." stays, as what it leads to depends on links."""
    return str(PurePosixPath(game, path))


def _unified_diff(diff: Diff) -> str:
    before, after = (diff.old_text or "").splitlines(), diff.new_text.splitlines()
    if max(len(before), len(after)) > _DIFF_LINES:
        return "The file is too long to compare."
    return "\n".join(list(difflib.unified_diff(before, after, lineterm=""))[2:])
