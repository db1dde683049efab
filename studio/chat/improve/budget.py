"""What a run may spend, and what it has spent."""

import contextlib
import math
import time
from collections.abc import Iterator

from studio.base.errors import StudioError
from studio.base.records.conversation import ModelChoice, Usage
from studio.base.records.events import Task
from studio.base.text import whole_text
from studio.chat.turn.metering import RunLimits

DEFAULT_ROUNDS = 3
MAX_ROUNDS = 20
MAX_MINUTES = 24 * 60
MAX_DOLLARS = 10_000
MAX_GOAL = 4000  # Every round repeats it.


def improve_task(
    rounds: int | None,
    tokens: int | None = None,
    *,
    minutes: int | None = None,
    dollars: float | None = None,
    goal: str = "",
) -> tuple[str, Task]:
    """Check the goal and the limits of a run, and make its message and its task."""
    limits = [(rounds, MAX_ROUNDS), (minutes, MAX_MINUTES), (dollars, MAX_DOLLARS), (tokens, 2**62)]
    given = [0 < limit <= most for limit, most in limits if limit is not None]
    if not (given and all(given)):
        raise StudioError(
            "Improving needs a limit that makes sense.",
            f"Choose 1 to {MAX_ROUNDS} rounds, 1 to {MAX_MINUTES:,} minutes, or an amount above "
            f"zero and up to ${MAX_DOLLARS:,}.",
            code="bad_limit",
        )
    if len(goal := whole_text(goal).strip()) > MAX_GOAL:
        raise StudioError(
            f"A goal holds {MAX_GOAL:,} characters.",
            "Send the long version as a message first.",
            code="message_too_long",
        )
    words = (
        rounds and f"for {rounds} round{'s' * (rounds > 1)}",
        minutes and f"for {time_in_words(minutes * 60)}",
        dollars and f"until ${dollars:,.2f} is spent",
        tokens and f"until {tokens:,} tokens are spent",
    )
    text = f"Keep improving the game {', or '.join(each for each in words if each)}."
    task = Task("improve", rounds or 0, tokens, minutes=minutes, dollars=dollars, goal=goal)
    return f"Goal: {goal}\n\n{text}" if goal else text, task


def time_in_words(seconds: float) -> str:
    hours, minutes = divmod(round(seconds / 60), 60)
    parts = [
        f"{n} {unit}{'s' * (n > 1)}" for n, unit in ((hours, "hour"), (minutes, "minute")) if n
    ]
    return " ".join(parts) or "under a minute"


def allowance_of(task: Task, before: Usage) -> RunLimits:
    """Work out the chat's totals at which a run that began at `before` must stop."""
    return RunLimits(
        task.tokens and task.tokens + before.input_tokens + before.output_tokens,
        task.dollars and task.dollars + (before.cost or 0),
    )


def usage_since(before: Usage, now: Usage, choice: ModelChoice) -> Usage:
    """Subtract the chat's earlier total. What an earlier model cost says nothing of this one."""
    cost = (now.cost or 0) - (before.cost or 0)
    is_priced = cost > 0 or (now.cost is not None and before.cost is None)
    return Usage(
        now.input_tokens - before.input_tokens,
        now.output_tokens - before.output_tokens,
        now.cached_tokens - before.cached_tokens,
        cost if is_priced or choice.input_price is not None else None,
        now.cache_write_tokens - before.cache_write_tokens,
    )


class WorkClock:
    """Counts the seconds of work. It is monotonic, so it stands still while the computer sleeps."""

    def __init__(self, seconds: float, minutes_allowed: int | None) -> None:
        self._zero = time.monotonic() - seconds
        self._allowed = minutes_allowed * 60 if minutes_allowed else math.inf
        self._paused_at: float | None = None

    @property
    def seconds(self) -> float:
        return (self._paused_at or time.monotonic()) - self._zero

    @property
    def left(self) -> float | None:
        return None if self._allowed == math.inf else max(0, self._allowed - self.seconds)

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        self._paused_at = began = time.monotonic()
        try:
            yield
        finally:
            self._zero += time.monotonic() - began
            self._paused_at = None
