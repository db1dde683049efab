"""Tells a game that ends by itself from one that is only hard, by runs with and without input."""

from collections.abc import Sequence
from itertools import pairwise

from studio.runtimes.playing.view import View

AT_ONCE_SECONDS = 1.5
FALL_SECONDS = 3
FELL_OUT_OF_SIGHT = (
    "Something fell as play began. After that the picture stood still, and no input changed it."
)

Moments = Sequence[tuple[float, View]]
"""What was read, each with the seconds since play began."""


def is_suspect(moments: Moments) -> bool:
    """Whether the game was lost at once, or its hero never stopped falling."""
    return bool(_early_loss(moments)) or _falls(moments)


def describe_ending(played: Moments, idle: Moments) -> str:
    """Say how both runs ended in the same way at once. Empty if they did not."""
    if (loss := _early_loss(played)) and loss == _early_loss(idle):
        what = "The game ends" if played[loss][1].phase == "ended" else "A life is lost"
        seconds = max(played[loss][0], 0.1)
        return f"{what} about {seconds:.1f} s after play begins, whether or not keys are pressed."
    if _falls(played) and _falls(idle):
        return "The hero falls from the start and never lands, whether or not keys are pressed."
    return ""


def has_begun_badly(moments: Moments) -> bool:
    """Whether so short a run is worth going on with, to see if it is suspect."""
    return bool(_losses(moments)) or _speeds_up(moments)


def _losses(moments: Moments) -> list[int]:
    return [
        index
        for index, ((_, before), (_, now)) in enumerate(pairwise(moments), 1)
        if before.phase != "ended"
        if now.phase == "ended" or (now.lives is not None and now.lives <= (before.lives or 0) - 1)
    ]


def _early_loss(moments: Moments) -> int | None:
    """Find the moment of a first loss that comes at once, and is the end or is followed by more."""
    losses = _losses(moments)
    if not losses or moments[losses[0]][0] > AT_ONCE_SECONDS:
        return None
    return losses[0] if len(losses) > 1 or moments[losses[0]][1].phase == "ended" else None


def _falls(moments: Moments) -> bool:
    return _speeds_up(moments) and moments[-1][0] >= FALL_SECONDS


def _speeds_up(moments: Moments) -> bool:
    """Whether `y` in the state goes one way throughout, and ends up faster than it began."""
    heights = {seconds: view.hero_y for seconds, view in moments if view.hero_y is not None}
    speeds = [(b - a) / (then - now) for (now, a), (then, b) in pairwise(heights.items())]
    return (
        len(speeds) > 3
        and all(each * speeds[0] > 0 for each in speeds)
        and (speeds[-1] / speeds[0] > 1.3)
    )
