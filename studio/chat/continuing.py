"""Works out the turn that picks up one which was cut short."""

from typing import NamedTuple

from msgspec.structs import replace

from studio.base.errors import StudioError
from studio.base.records import events
from studio.base.records.conversation import Picture
from studio.chat.improve.record import last_progress
from studio.chat.store.chat_store import ChatStore

_CONTINUE = "Continue where you left off. Do not repeat what is done."
_CONTINUE_RUN = "Continue improving."


class Continuation(NamedTuple):
    text: str
    pictures: tuple[Picture, ...]
    task: events.Task
    start: events.TurnStarted
    """That of the turn which was cut short, whose narrowing must hold on."""


def continuation_of(store: ChatStore, chat: str) -> Continuation:
    """Raise `nothing_to_continue` if the last turn was completed, or has been rewound since."""
    turn = store.current_events(chat, 1)
    ends = [each for each in turn if isinstance(each, events.TurnFinished | events.Rewound)]
    message = next((each for each in turn if isinstance(each, events.UserMessage)), None)
    start = turn[0] if turn else None
    is_open = bool(ends) and getattr(ends[-1], "status", "completed") != "completed"
    if not (is_open and message and isinstance(start, events.TurnStarted)):
        raise StudioError(
            "Nothing was cut short in this chat.",
            "Send a message, or start improving.",
            code="nothing_to_continue",
        )
    task, run = start.task, start.task.continues or start.turn
    progress = last_progress(store, chat, run)
    if progress and progress.state.first.checkpoint:
        return Continuation(_CONTINUE_RUN, (), replace(task, continues=run), start)
    if task.continues:  # In a clone. The run's state, and so its goal, belongs to the original.
        raise StudioError(
            "That run belongs to the chat that this one was copied from.",
            "Continue it there, or start improving here.",
            code="nothing_to_continue",
        )
    was_read = not message.screened or any(isinstance(each, events.Screened) for each in turn)
    if task.kind == "build" and was_read:
        return Continuation(_CONTINUE, (), task, start)
    return Continuation(message.text, message.pictures, task, start)
