"""Waits by the clock on the wall. The event loop's clock stands still while a computer sleeps."""

import asyncio
import time

_LOOK_SECONDS = 1.0  # How late a wait can end after the computer wakes.


async def sleep_until(moment: float) -> None:
    """Wait until a Unix time."""
    while (left := moment - time.time()) > 0:
        await asyncio.sleep(min(left, _LOOK_SECONDS))
