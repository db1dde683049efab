"""Sums a run up, for a creator who comes back. It claims only what checks and the tester found."""

from collections.abc import Sequence

from studio.base.records import events
from studio.base.records.conversation import Usage
from studio.base.records.improving import Ending, RunState
from studio.base.text import one_line
from studio.chat.improve.budget import time_in_words
from studio.games.checkpoints.storage.pictures import Pictures

_ENDINGS: dict[Ending, str] = {
    "done": "There is nothing more to improve: all that was planned or found is done.",
    "rounds": "It has used all its rounds.",
    "time": "Its time is up.",
    "money": "Its money is spent.",
    "tokens": "It has reached its limit of tokens.",
    "stalled": "Two rounds in a row brought nothing new.",
    "canceled": "It was stopped.",
    "interrupted": "The studio closed while it was working.",
    "failed": "Something went wrong.",
}
_CARD_CHARACTERS = 160


def summarise(
    state: RunState, ending: Ending, usage: Usage, cards: Sequence[events.Event], pictures: Pictures
) -> events.RunSummary:
    first, good = state.first, state.good
    paths = [pictures.folder / each.content for each in (first, good)]
    before, after = (str(path) if path.is_file() else "" for path in paths)
    return events.RunSummary(
        run=state.id,
        ending=ending,
        rounds=state.round,
        seconds=state.seconds,
        usage=usage,
        new=tuple(e for e in (*good.proven, *good.seen) if e not in (*first.proven, *first.seen)),
        proven=good.proven,
        seen=good.seen,
        broken=good.broken,
        unproven=good.unproven,
        changed_checks=state.changed_checks,
        set_aside=state.set_aside,
        unanswered=_unanswered([each for each in cards if each.seq > state.began]),
        unfinished=state.draft or None,
        before=before,
        after=after,
    )


def why_it_stopped(summary: events.RunSummary) -> str:
    held = " The unfinished round is out of the game until you continue."
    return _ENDINGS[summary.ending] + held * bool(summary.unfinished)


def what_it_cost(summary: events.RunSummary) -> str:
    if (cost := summary.usage.cost) is None:
        money = "cost not known, as this model has no price"
    else:
        money = "under $0.01" if 0 < cost < 0.01 else f"${cost:,.2f}"
    rounds = f"{summary.rounds} round{'s' * (summary.rounds != 1)}"
    return f"{rounds} · {time_in_words(summary.seconds)} · {money}"


def sections_of(summary: events.RunSummary) -> list[tuple[str, list[str]]]:
    """List each heading that has something under it, with its lines."""
    new = summary.new
    sections = {
        "New, and proven by a check": [each for each in summary.proven if each in new],
        "New, and seen to work": [each for each in summary.seen if each in new],
        "Still proven": [each for each in summary.proven if each not in new],
        "Seen to work earlier": [each for each in summary.seen if each not in new],
        "Broken": list(summary.broken),
        "Not proven yet": list(summary.unproven),
        "Checks that it changed": list(summary.changed_checks),
        "Set aside": [f"Round {each.round}: {each.why}" for each in summary.set_aside],
        "Nobody answered, so not done": list(summary.unanswered),
    }
    return [(heading, lines) for heading, lines in sections.items() if lines]


def summary_in_words(summary: events.RunSummary) -> str:
    lines = [f"Improving has ended. {why_it_stopped(summary)}", what_it_cost(summary)]
    for heading, listed in sections_of(summary):
        lines += [f"{heading}:", *(f"- {one_line(each)}" for each in listed)]
    return "\n".join(lines)


def _unanswered(cards: Sequence[events.Event]) -> tuple[str, ...]:
    by = {each.id: each.by for each in cards if isinstance(each, events.ApprovalAnswered)}
    asked = (each for each in cards if isinstance(each, events.ApprovalRequested))
    lines = []
    for question in (each.question for each in asked if by.get(each.id) == "nobody"):
        about = question.detail if question.kind == "choice" else question.target or question.shown
        title = question.title if question.title.endswith("?") else f"{question.title}:"
        lines.append(one_line(f"{title} {about}").strip(": ")[:_CARD_CHARACTERS])
    return tuple(dict.fromkeys(lines))
