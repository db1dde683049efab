"""Carries one WebSocket between a page and a dev server."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from aiohttp import ClientError, ClientWebSocketResponse, WSCloseCode, WSMsgType, web

MAX_MESSAGE_BYTES = 64 << 20  # Parcel sends whole modules.

Socket = ClientWebSocketResponse | web.WebSocketResponse

_NEVER_SENT = (None, 0, 1005, 1006, 1015)  # These only describe how a socket ended.


async def carry(
    page: web.WebSocketResponse,
    server: ClientWebSocketResponse,
    passes: Callable[[str], bool],
    may_end: Callable[[], bool],
) -> None:
    """Relay messages both ways until the socket ends.

    The page gets only the server's texts that `passes` accepts, and learns of the server's end once
    `may_end` is true.
    """

    async def downward() -> None:
        ending = await _pump(server, page, passes)
        while not may_end():
            await asyncio.sleep(0.1)
        await page.close(code=ending[0], message=ending[1])

    async def upward() -> None:
        ending = await _pump(page, server, lambda _: True)
        await server.close(code=ending[0], message=ending[1])

    down = asyncio.create_task(downward())
    try:
        await upward()
        if may_end():
            await down
    finally:
        down.cancel()


async def _pump(source: Socket, sink: Socket, passes: Callable[[str], bool]) -> tuple[int, bytes]:
    """Copy messages, and return the code and the reason with which `source` closed."""
    while (message := await source.receive()).type in (WSMsgType.TEXT, WSMsgType.BINARY):
        with suppress(OSError, ClientError):  # The other pump sees to a sink that has gone.
            if message.type == WSMsgType.BINARY:
                await sink.send_bytes(message.data)
            elif passes(message.data):
                await sink.send_str(message.data)
    if message.type == WSMsgType.CLOSE and message.data not in _NEVER_SENT:
        return message.data, (message.extra or "").encode()
    return WSCloseCode.GOING_AWAY, b""
