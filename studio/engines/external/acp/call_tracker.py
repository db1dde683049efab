"""Follows an ACP agent's tool calls, which it describes piece by piece, and seats them as steps."""

import asyncio
import difflib
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

from studio.engines.external.acp.messages import Chunk, Diff, Location, ToolNews, read_each
from studio.engines.external.interface import AgentHost, AgentStep

_DIFF_LINES = 5_000  # Beyond this, comparing takes long enough to be felt.
_OPEN_CALLS = 1_000  # Beyond this the oldest is forgotten, so that a flood cannot fill the memory.


@dataclass
class Call:
    """All that the agent has said of one call."""

    key: str = field(default_factory=lambda: secrets.token_hex(8))
    """The agent's own id is often the model's, which may recur."""
    name: str = ""
    title: str = ""
    kind: str = ""
    given: dict[str, Any] = field(default_factory=dict)
    paths: list[str] = field(default_factory=list)
    diffs: dict[str, Diff] = field(default_factory=dict)
    text: str = ""
    output: Any = None
    shown: dict[str, AgentStep] = field(default_factory=dict)
    is_lent: bool = False
    """Whether it has looked like a call of the studio's tool. Its title may change later."""
    is_asked: bool = False
    is_permitted: bool = False
    is_refused: bool = False

    def take(self, news: ToolNews, game: str) -> None:
        """Paths are made full, as an agent may spell one both ways."""
        self.name, self.kind = news.name or self.name, news.kind or self.kind
        self.title, self.given = news.title or self.title, news.raw_input or self.given
        places = read_each(news.locations, Location)
        self.paths = [_full(game, each.path) for each in places] or self.paths
        self.output = self.output if news.raw_output is None else news.raw_output
        texts = (each.content.text for each in read_each(news.content, Chunk))
        self.text = "\n".join(filter(None, texts)) or self.text
        diffs = {_full(game, each.path): each for each in read_each(news.content, Diff)}
        # What was shown for approval has the whole file; a result may have only the changed piece.
        self.diffs = diffs | self.diffs if news.status == "completed" else self.diffs | diffs


Translate = Callable[[Call], list[AgentStep]]
"""Gives no step for a tool of the studio's own. A step's id need only be unique in its call."""


class Calls:
    def __init__(self, host: AgentHost, translate: Translate) -> None:
        self._host, self._translate = host, translate
        self.open: dict[str, Call] = {}

    def is_current(self, call_id: str, *, is_new: bool) -> bool:
        """An update may trail the end of its call, and a refused call may never get an end."""
        if is_new and (call := self.open.get(call_id)) and call.is_refused:
            del self.open[call_id]
        return is_new or call_id in self.open

    def note(self, news: ToolNews) -> Call:
        call = self.open.setdefault(news.tool_call_id, Call())
        call.take(news, self._host.config.game)
        call.is_lent |= not self._translate(call)
        if len(self.open) > _OPEN_CALLS:
            del self.open[next(iter(self.open))]
        return call

    def show(self, call: Call) -> None:
        if not (call.shown or call.is_lent):
            for step in self._steps(call):
                call.shown[step.id] = step
                self._host.step_started(step)

    async def permit(self, call: Call) -> str | None:
        """None if all of it may run, or else the first refusal."""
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
            path = _full(self._host.config.game, str(step.arguments.get("path")))
            diff = call.diffs.get(path) if ok else None
            unified = await asyncio.to_thread(_unified, diff) if diff else ""
            await self._host.step_ended(step.id, ok, text, unified)

    def _steps(self, call: Call) -> list[AgentStep]:
        return [
            AgentStep(f"{call.key} {each.id}", each.tool, each.arguments, each.harmless)
            for each in self._translate(call)
        ]


def _full(game: str, path: str) -> str:
    """Any ".." stays, as what it leads to depends on links."""
    return str(PurePosixPath(game, path))


def _unified(diff: Diff) -> str:
    before, after = (diff.old_text or "").splitlines(), diff.new_text.splitlines()
    if max(len(before), len(after)) > _DIFF_LINES:
        return "The file is too long to compare."
    return "\n".join(list(difflib.unified_diff(before, after, lineterm=""))[2:])
