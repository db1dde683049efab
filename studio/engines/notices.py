"""The notices that every engine shows in the chat."""

import itertools
from collections.abc import Callable, Iterable

from studio.base.events import Event, Notice, UserMessage
from studio.base.text import whole_text
from studio.engines.interface import TurnContext
from studio.sandbox import Violation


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
