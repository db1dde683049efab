"""The notices that every engine shows in the chat."""

import itertools
from collections.abc import Callable, Iterable, Sequence

from studio.base.records.events import Event, Notice, UserMessage
from studio.base.text import whole_text
from studio.engines.interface import TurnContext
from studio.sandbox import Violation

_LIMIT_NOTICES = {
    "memory": "A command was stopped, because it took too much of this computer’s memory.",
    "processes": "A command was stopped, because it kept starting more programs.",
}


def notify_once(turn: TurnContext, text: str) -> None:
    """Show a notice once for each of the creator's messages, and not again for each repair."""
    newest_first = reversed(turn.read_history())
    since = itertools.takewhile(lambda each: not isinstance(each, UserMessage), newest_first)
    if not any(isinstance(each, Notice) and each.text == text for each in since):
        turn.emit(Notice(text))


def quarantine_notice(violation: Violation) -> Notice:
    return Notice(whole_text(violation.detail), violation.quarantine_id)


def report_quarantined(violations: Iterable[Violation], emit: Callable[[Event], object]) -> None:
    """Emit a notice for each violation that put a file into quarantine."""
    for violation in violations:
        if violation.kind == "quarantine":
            emit(quarantine_notice(violation))


def report_violations(violations: Sequence[Violation], emit: Callable[[Event], object]) -> None:
    """Tell the creator what a tool's run left in quarantine, and which limit it passed."""
    report_quarantined(violations, emit)
    for violation in violations:
        if violation.kind == "disk":
            what = whole_text(violation.detail.replace("The command", "A command", 1))
            emit(Notice(f"{what} “Rewind to here” offers to delete what is too large to save."))
        elif violation.kind in _LIMIT_NOTICES:
            emit(Notice(_LIMIT_NOTICES[violation.kind]))
