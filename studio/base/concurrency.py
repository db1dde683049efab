"""Several pieces of work at once, none of which outlives its caller."""

import asyncio
from collections.abc import Awaitable
from typing import TypeVar

T = TypeVar("T")


async def together(*works: Awaitable[T]) -> list[T]:
    """Run all to their end, then return their results or raise the first one's error.

    A plain `gather` returns as soon as one is canceled, while the others are still cleaning up.
    """
    results = []
    for outcome in await asyncio.gather(*works, return_exceptions=True):
        if isinstance(outcome, BaseException):
            raise outcome
        results.append(outcome)
    return results
