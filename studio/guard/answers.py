"""Requests for access, and the creator's answers that still count in a chat."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from studio.base.records.events import ApprovalAnswered, ApprovalRequested, Event
from studio.base.records.questions import Choice

Opening = Literal["site", "read", "write"]


class AccessRequest(NamedTuple):
    """One thing that the sandbox keeps closed."""

    kind: Opening
    target: str
    """A `host[:port]`, or a real path."""


def access_requests(
    sites: Iterable[str], read: Iterable[str], write: Iterable[str]
) -> tuple[AccessRequest, ...]:
    return (
        *(AccessRequest("site", each) for each in sites),
        *(AccessRequest("read", each) for each in read),
        *(AccessRequest("write", each) for each in write),
    )


def latest_answers(history: Iterable[Event]) -> dict[tuple[str, str], Choice]:
    """Map each card's kind and target to its latest answer. Only a person's answers count."""
    cards, answers = {}, {}
    for event in history:
        if isinstance(event, ApprovalRequested):
            cards[event.id] = (str(event.question.kind), event.question.target)
        elif isinstance(event, ApprovalAnswered) and event.by == "creator" and event.id in cards:
            answers[cards[event.id]] = event.choice
    return answers
