"""Keeps a cancellation from cutting work short."""

import asyncio
from collections.abc import Awaitable
from typing import TypeVar

T = TypeVar("T")


async def uninterrupted(work: Awaitable[T]) -> T:
    """Finish the work even if the caller is canceled, and only then pass the cancellation on."""
    task = asyncio.ensure_future(work)
    canceled = None
    while not task.done():
        try:
            await asyncio.wait([task])
        except asyncio.CancelledError as error:
            canceled = error
    if canceled:
        if not task.cancelled():
            task.exception()
        raise canceled
    return task.result()
