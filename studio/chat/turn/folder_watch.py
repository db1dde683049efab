"""Stops an agent whose game's folder has gone, as whatever it went on to do would be wasted."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

from studio.base.errors import StudioError
from studio.games.access.game_access import GameAccess

_POLL_SECONDS = 1


@contextlib.asynccontextmanager
async def stop_if_folder_goes(access: GameAccess) -> AsyncIterator[None]:
    """Cancel the block and raise `no_folder` once the game's folder is found missing."""

    async def watch(limit: asyncio.Timeout) -> None:
        while await asyncio.to_thread(access.game.is_there):
            await asyncio.sleep(_POLL_SECONDS)
        limit.reschedule(0)

    try:
        async with asyncio.timeout(None) as limit:
            watching = asyncio.create_task(watch(limit))
            try:
                yield
            finally:
                watching.cancel()
    except TimeoutError:
        if not limit.expired():
            raise
        message = f"{access.game.folder} was gone for a moment, so the agent was stopped."
        raise StudioError(message, "Send your message again.", code="no_folder") from None
