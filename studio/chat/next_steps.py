"""Finds what the creator might ask for next, in the agent's reply and in the plan. No I/O."""

import re
from collections.abc import Sequence

from studio.base.records.plan import FeatureState
from studio.base.text import one_line

MAX_STEPS = 3

_IDEA = re.compile(r"\s*(?:[-*] )?(?:→|->)\s*(.*)")
_IDEA_CHARACTERS = 100
_FOR_ANY_GAME = ("Make it look better", "Add a new challenge")


def split_reply(reply: str) -> tuple[str, list[str]]:
    """Part a reply from the ideas at its end. Lines that could not all be offered stay in it."""
    lines, ideas = reply.rstrip().split("\n"), list[str]()
    while lines and ((found := _IDEA.fullmatch(lines[-1])) or not lines[-1].strip()):
        lines.pop()
        if found:
            ideas.insert(0, one_line(re.sub(r"[*`]", "", found[1])))
    text = "\n".join(lines)
    if not text or len(ideas) > MAX_STEPS or any(len(each) > _IDEA_CHARACTERS for each in ideas):
        return reply, []
    # A click sends the idea, and one that starts with "/" would be taken for a command.
    return text if ideas else reply, [idea for each in ideas if (idea := each.lstrip("/! "))]


def next_steps(
    replies: Sequence[str], features: Sequence[FeatureState], *, changed: bool
) -> tuple[str, ...]:
    """Pick up to three: a broken feature, one that is still to do, and the agent's latest ideas.

    After a turn that `changed` the game, there are at least two.
    """
    ideas = next(filter(None, (split_reply(each)[1] for each in reversed(replies))), [])
    broken = [f"Fix this: {e.title}" for e in features if e.status == "broken"]
    todo = [
        f"{'Prove this with a better check' if e.is_weak else 'Work on this'}: {e.title}"
        for e in features
        if e.status == "todo"
    ]
    steps = list(dict.fromkeys([*broken[:1], *todo[:1], *ideas, *broken, *todo]))
    if changed or steps:
        steps += _FOR_ANY_GAME[len(steps) :]
    return tuple(steps[:MAX_STEPS])
