"""Closes what a turn left open, so that every chat stays valid for a model."""

from collections.abc import Iterator, Sequence

from studio.base.records import events
from studio.base.records.conversation import ToolRequest
from studio.chat.store.chat_store import ChatStore
from studio.chat.store.recorder import EventRecorder

_BEGUN = {
    "canceled": "The creator stopped this call while it ran.",
    "interrupted": "This call was interrupted while it ran, and has not been run again.",
}
_CHECK_FIRST = " It may have done part of its work, so check before you repeat it."
_NOT_BEGUN = "This call was never run, as the turn ended first."


def close_open_events(store: ChatStore, recorder: EventRecorder, status: events.TurnStatus) -> None:
    recorder.flush()
    for event in closing_events(store.unfinished_turn(recorder.session), status):
        recorder.emit(event)


def closing_events(
    turn: Sequence[events.Event], status: events.TurnStatus
) -> Iterator[events.Event]:
    """Yield a reply for text that was still streaming, and a result for each call without one."""
    streamed: list[str] = []
    waiting: list[ToolRequest] = []
    begun = False
    for event in turn:
        if isinstance(event, events.TextDelta):
            streamed.append(event.text)
        elif isinstance(event, events.Retried):
            streamed.clear()
        elif isinstance(event, events.AssistantMessage):
            streamed, waiting = [], list(event.calls)
        elif isinstance(event, events.ToolCall):
            begun = True
        elif isinstance(event, events.ToolResult):
            waiting, begun = waiting[1:], False
    if streamed:
        yield events.AssistantMessage("".join(streamed))
    how: events.ToolStatus = "canceled" if status == "canceled" else "interrupted"
    for call in waiting:
        if not begun:
            yield events.ToolCall(call.id, call.name, call.arguments)
        text = _BEGUN[how] + _CHECK_FIRST if begun else _NOT_BEGUN
        yield events.ToolResult(call.id, call.name, how, text)
        begun = False
