"""Writes an agent's words and steps as the events that the built-in engine would write.

Invariant: each call is followed by its own result, even if the agent takes several steps at once,
so any engine can carry the chat on.
"""

import json
import secrets
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from msgspec.structs import replace

from studio.base.errors import StudioError
from studio.base.records import events
from studio.base.records.conversation import ToolRequest, Usage
from studio.base.text import whole_text
from studio.engines.work_record import FAILURES
from studio.harness.loop_detection import STOP_AT_REPEAT, Repeats
from studio.models.thinking_tags import ThinkingFilter

MAX_REPLY_CHARACTERS = 1_000_000
MAX_STEPS = 1000  # In one turn. An agent of this kind takes many small ones.
_NO_RESULT = "The agent never said how this step ended. Check before you repeat it."


@dataclass
class _Call:
    request: ToolRequest
    result: events.ToolResult | None = None
    is_shown: bool = False


class EventWriter:
    def __init__(
        self,
        emit: Callable[[events.Event], object],
        *,
        holds_text: bool,
        stops_repeats: bool = False,
    ) -> None:
        """If it `holds_text`, the agent's words are only gathered, for `take_held`."""
        self._emit, self._holds_text, self._stops_repeats = emit, holds_text, stops_repeats
        self._pending: deque[str | _Call | None] = deque()  # None ends a reply.
        self._calls: dict[str, _Call] = {}
        self._shown: list[str] = []
        self._held: list[str] = [""]
        self._characters = 0
        self._tags, self._passed = ThinkingFilter(), 0
        self._results: list[events.ToolResult] = []
        self._repeats, self._times_repeated = Repeats(), 0
        self.last_reply = ""
        """The latest reply that has ended, unless a step has begun since."""
        self.usage = Usage()
        """The usage of the latest request, for the next reply to carry."""

    @property
    def is_between_steps(self) -> bool:
        return not self._pending

    def text(self, piece: str) -> None:
        """Add a piece to the reply, unless it is thinking that the server passed on as text."""
        self._characters += len(piece)
        if self._characters > MAX_REPLY_CHARACTERS:
            raise _endless(f"wrote over {MAX_REPLY_CHARACTERS:,} characters")
        was_unmarked = self._tags.began_unmarked
        self._tags.feed(whole_text(piece))
        self._pass_text(was_unmarked)

    def said(self) -> None:
        """End the reply."""
        self._end_text()
        self._held.append("")
        self._add(None)

    def retrying(self, reason: str, seconds: float) -> None:
        """Discard the text since the last step or reply, and record why."""
        self._tags = ThinkingFilter()
        self._withdraw(reason, seconds)

    def take_held(self) -> str:
        self._end_text()
        held, self._held = self._held, [""]
        return "\n\n".join(filter(None, map(str.strip, held)))

    def take_results(self) -> list[events.ToolResult]:
        """Return the results of the steps that have ended since this was last called."""
        results, self._results = self._results, []
        return results

    def release(self, text: str) -> None:
        """Write held text as a reply, once the guardrails have passed it."""
        self._add(text)
        self._add(None)

    def start(self, key: str, tool: str, arguments: str) -> None:
        """Begin a step under the agent's `key`.

        The call's id is the studio's own, as an agent's may recur or be refused by a provider.
        """
        if key not in self._calls:
            if len(self._calls) >= MAX_STEPS:
                raise _endless(f"took {MAX_STEPS:,} steps")
            if self._stops_repeats and self._times_repeated >= STOP_AT_REPEAT:
                raise StudioError(*FAILURES["repeating"], code="repeating")
            self._end_text()
            self._held.append("")
            self.last_reply = ""
            self._calls[key] = _Call(ToolRequest(f"call_{secrets.token_hex(8)}", tool, arguments))
            self._add(self._calls[key])

    def open_call(self, key: str) -> ToolRequest | None:
        call = self._calls.get(key)
        return call.request if call and call.result is None else None

    def end(self, key: str, result: events.ToolResult) -> None:
        if request := self.open_call(key):
            result = self._calls[key].result = replace(result, id=request.id, name=request.name)
            self._results.append(result)
            # With its result, as an agent's arguments need not say what an edit changes.
            step = json.dumps([request.arguments, result.text, result.file and result.file.diff])
            self._times_repeated = self._repeats.note(request.name, step, result.status == "ok")
            self._write()

    def forget_repeats(self) -> None:
        self._repeats, self._times_repeated = Repeats(), 0

    def close(self, status: events.ToolStatus) -> None:
        """End every open step. Those that were finished behind an unfinished one are kept."""
        self._end_text()
        for key in self._calls:
            self.end(key, events.ToolResult("", "", status, _NO_RESULT))
        self._add(None)

    def _pass_text(self, was_unmarked: bool) -> None:
        if self._tags.began_unmarked and not was_unmarked:
            self._withdraw("", 0)
        piece, self._passed = self._tags.text[self._passed :], len(self._tags.text)
        if self._holds_text:
            self._held[-1] += piece
        elif piece:
            self._add(piece)

    def _end_text(self) -> None:
        was_unmarked = self._tags.began_unmarked
        self._tags.finish(was_cut_off=False)
        self._pass_text(was_unmarked)
        self.last_reply = self._tags.text or self.last_reply
        self._tags, self._passed = ThinkingFilter(), 0

    def _withdraw(self, reason: str, seconds: float) -> None:
        self._held[-1], self._passed = "", 0
        while self._pending and isinstance(self._pending[-1], str):
            self._pending.pop()
        self._shown.clear()
        self._emit(events.Retried(reason, seconds))

    def _add(self, item: str | _Call | None) -> None:
        self._pending.append(item)
        self._write()

    def _write(self) -> None:
        while self._pending:
            item = self._pending[0]
            if isinstance(item, str):
                self._shown.append(item)
                self._emit(events.TextDelta(item))
            elif item is None:
                if self._shown:
                    self._reply(())
            else:
                if not item.is_shown:
                    item.is_shown, call = True, item.request
                    self._reply((call,))
                    self._emit(events.ToolCall(call.id, call.name, call.arguments))
                if item.result is None:
                    return
                self._emit(item.result)
            self._pending.popleft()

    def _reply(self, calls: tuple[ToolRequest, ...]) -> None:
        text, usage = "".join(self._shown), self.usage
        self._shown, self.usage = [], Usage()
        self._emit(events.AssistantMessage(text, calls, "tool_calls" if calls else "end", usage))


def _endless(what: str) -> StudioError:
    return StudioError(
        f"The agent was stopped after it {what} without finishing.",
        "Its work so far is kept. Say “carry on” if it was going well.",
        code="step_limit",
    )
