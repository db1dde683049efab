"""The runs that one sandbox owns, from their start until their result has been delivered.

Invariant: a run whose start is canceled is stopped, and its quarantines go into a later result.
"""

import asyncio
from collections.abc import Callable, Coroutine, Iterable
from functools import partial
from typing import Any, TypeVar

from .child import Child
from .host.cancellation import uninterrupted
from .results import RunResult, Violation

T = TypeVar("T")


class Children:
    def __init__(self) -> None:
        self._starting: set[asyncio.Task[Any]] = set()
        self._running: set[Child] = set()
        self._unreported: list[Violation] = []

    def count(self) -> int:
        return len(self._starting) + len(self._running)

    async def start(self, starting: Coroutine[Any, Any, tuple[Child, T]]) -> tuple[Child, T]:
        task = asyncio.create_task(starting)
        self._starting.add(task)
        task.add_done_callback(self._starting.discard)
        try:
            return await uninterrupted(task)
        except asyncio.CancelledError:
            if task.done() and not task.cancelled() and not task.exception():
                self.report_later((await task.result()[0].stop()).violations)
            raise

    def adopt(self, finishing: Coroutine[Any, Any, RunResult], stop: Callable[[], None]) -> Child:
        """Make the Child of a run that has started, and own it until `finishing` ends."""
        outcome = asyncio.create_task(finishing)
        child = Child(outcome, stop)
        self._running.add(child)
        outcome.add_done_callback(partial(self._forget, child))
        return child

    async def stop(self) -> None:
        await asyncio.gather(*self._starting, return_exceptions=True)
        await asyncio.gather(*(child.stop() for child in self._running), return_exceptions=True)

    def add_unreported(self, violations: Iterable[Violation]) -> None:
        self._unreported.extend(violations)

    def report_later(self, violations: Iterable[Violation]) -> None:
        """Keep the quarantines of a result that nobody got, for a later result."""
        self.add_unreported(each for each in violations if each.kind == "quarantine")

    def take_unreported(self) -> list[Violation]:
        """Take what was quarantined for runs that crashed, or whose result nobody got."""
        found, self._unreported = self._unreported, []
        return found

    def _forget(self, child: Child, outcome: "asyncio.Task[RunResult]") -> None:
        self._running.discard(child)
        if not outcome.cancelled():
            outcome.exception()  # Whoever waits for the child gets it; nobody has to.
