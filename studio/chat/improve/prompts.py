"""What a run says to the agent, and asks of the creator."""

import math
from collections.abc import Iterable

from studio.base.records.improving import RunState
from studio.base.records.questions import Option, Question
from studio.guard.wording import visible

KEEP = "Keep this round"
CARRY_ON = (
    "Round {} was cut short, and now goes on. Your work so far is in the files, and the creator "
    "may have edited some. Do not repeat a step that is done. Finish the round."
)
_MOST_FEATURES = 4  # In one round, so that setting it aside loses little.
_MAKE_PLAN = (
    "There is no plan yet. First call set_plan with one short feature for each of the creator's "
    "wishes and each blocker, the core first. Then build only the core."
)
_TAKE_STEP = (
    "If the plan lacks a wish of the creator's, add it with set_plan. Then take one step, the "
    "first of these that applies: a new message from the creator; what is broken, or a blocker in "
    "the last review; {}; the nit that matters most."
)
_RULES = (
    "Give each feature a check that plays it with real input, and run the checks. Leave passing "
    "checks as they are: a round that breaks, weakens or removes one is undone. The creator is "
    "away, so decide for yourself. End with one sentence on what is new."
)


def round_prompt(state: RunState, rounds: int) -> str:
    """Word the round that begins. The fewer `rounds` are left, the more features it takes."""
    left = rounds - state.round + 1 if rounds else math.inf
    count = min(_MOST_FEATURES, math.ceil(len(state.good.unproven) / left))
    features = f"next {count} open features" if count > 1 else "next open feature"
    lines = (
        f"Round {state.round}{f' of {rounds}' if rounds else ''} of improving the game.",
        state.goal and f"The creator's goal: {state.goal}",
        _TAKE_STEP.format(f"the plan's {features}") if state.good.has_plan else _MAKE_PLAN,
        _RULES,
    )
    return "\n".join(filter(None, lines))


def quoted(titles: Iterable[str]) -> str:
    return ", ".join(f"“{each}”" for each in titles)


def weakened_question(titles: Iterable[str]) -> Question:
    detail = f"This round changes something that was proven: {quoted(titles)}."
    options = (Option("once", "Answer"), Option("no", "Set it aside"))
    choices = (KEEP, "Set it aside")
    return Question("choice", "Keep this round?", visible(detail), options, choices=choices)
