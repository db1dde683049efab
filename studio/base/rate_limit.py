"""Keeps a game that misbehaves on every frame from burying the window in reports."""

import time
from collections import deque
from collections.abc import Callable, Hashable

MAX_DISTINCT = 50  # More than a creator or a model can use; the first ones hold the cause.


class FirstFew:
    """A filter that passes each report once, and only the first `MAX_DISTINCT` of them."""

    def __init__(self) -> None:
        self._seen: set[Hashable] = set()

    def passes(self, report: Hashable) -> bool:
        if report in self._seen or len(self._seen) >= MAX_DISTINCT:
            return False
        self._seen.add(report)
        return True

    def clear(self) -> None:
        self._seen.clear()


class RateLimit:
    """A filter that passes at most `count` events in any `seconds`, for what may rightly repeat."""

    def __init__(
        self, count: int, seconds: float, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._times: deque[float] = deque(maxlen=count)
        self._seconds = seconds
        self._clock = clock

    def passes(self) -> bool:
        now = self._clock()
        if len(self._times) == self._times.maxlen and now - self._times[0] < self._seconds:
            return False
        self._times.append(now)
        return True
