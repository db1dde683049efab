"""Waiting in async tests, on any event loop."""

import asyncio
import inspect
import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")
# A look at a window takes milliseconds, which a long wait would take from what it waits for.
_LONGEST_PAUSE = 0.15


async def until(condition: Callable[[], T | None], seconds: float = 20, pause: float = 0.01) -> T:
    """Let the loop run until `condition()` is true, and return that value.

    It looks less often as time passes, so the condition must stay true once it is.
    Use this, not `qtbot.waitUntil`, which hangs inside a coroutine.
    """
    __tracebackhide__ = True
    began = time.monotonic()
    while not (value := condition()):
        waited = time.monotonic() - began
        if waited > seconds:
            raise AssertionError(f"Still false after {seconds:g} s: {_describe(condition)}")
        await asyncio.sleep(max(pause, min(waited / 5, _LONGEST_PAUSE)))
    if inspect.iscoroutine(value):
        value.close()
        raise TypeError("The condition must be a plain function: a coroutine is always true.")
    return value


def _describe(condition: Callable[[], object]) -> str:
    try:
        return inspect.getsource(condition).strip()
    except (OSError, TypeError):
        return repr(condition)
