"""Serves one client, from its first line until the last process that it started has gone."""

import argparse
import asyncio
import os
import sys
from collections.abc import Callable
from typing import Any

from studio.base.errors import StudioError
from studio.base.jsonrpc import INVALID_REQUEST
from studio.core import Studio
from studio.rpc.client import RpcClient
from studio.rpc.feed import EventFeed
from studio.rpc.methods import methods_for
from studio.rpc.protocol import RpcDispatcher, error_line
from studio.rpc.transport import Transport

MAX_CALLS = 256  # At once. Further lines wait in the pipe, as they do past `_BACKLOG_BYTES`.
GRACE_SECONDS = 10.0  # At the end: for the calls under way, and for a reader that has stalled.

_BACKLOG_BYTES = 64 * 2**20

OnSignal = Callable[[Callable[[int], object]], None]


def serve_stdio(flags: argparse.Namespace, on_stop_signal: OnSignal) -> int:
    key = os.environ.pop("STUDIO_API_KEY", "").strip() or None
    source, sink = os.dup(0), os.dup(1)
    # From here on no library and no child can read a request or write between the answers.
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)

    async def serve() -> None:
        async with Studio(key=key) as studio:
            server = RpcServer(studio, flags, Transport(source, sink))
            on_stop_signal(lambda _: server.stop())
            await server.run()

    try:
        asyncio.run(serve())
    except StudioError as error:
        print(f"studio: {error}", file=sys.stderr)
        return 1
    return 0


class RpcServer:
    def __init__(self, studio: Studio, flags: argparse.Namespace, transport: Transport) -> None:
        self._transport = transport
        self._feed = EventFeed(studio.store, transport)
        self._client = RpcClient(studio, flags, self._feed)
        self._dispatcher = RpcDispatcher(methods_for(self._client))
        self._calls: dict[asyncio.Task[None], int] = {}
        """The calls under way, with the size of each one's line."""
        self._stopped = asyncio.Event()

    def stop(self) -> None:
        self._stopped.set()

    async def run(self) -> None:
        """Serve until the input ends, the output breaks or `stop` is called."""
        feeding = asyncio.create_task(self._feed.run())
        reading = asyncio.create_task(self._read())
        interrupts = [
            asyncio.create_task(each.wait()) for each in (self._stopped, self._transport.broken)
        ]
        try:
            await _first_of(reading, feeding, *interrupts)
            reading.cancel()
            await self._end_turns()
            await _first_of(asyncio.gather(*self._calls), *interrupts, seconds=GRACE_SECONDS)
            for call in self._calls:
                call.cancel()
            await asyncio.gather(*self._calls, return_exceptions=True)
            await self._end_turns()  # One of those calls may have started another.
            await self._flush(feeding)
        finally:
            for task in (feeding, reading, *interrupts):
                task.cancel()
            self._transport.close()

    async def _read(self) -> None:
        while (line := await self._transport.receive()) != b"":
            if line is None:
                self._refuse_long_line()
            else:
                call = asyncio.create_task(self._answer(line))
                self._calls[call] = len(line)
                call.add_done_callback(self._calls.pop)
            while len(self._calls) >= MAX_CALLS or sum(self._calls.values()) > _BACKLOG_BYTES:
                await _first_of(*self._calls)
            await self._transport.until_below(_BACKLOG_BYTES)

    async def _answer(self, line: bytes) -> None:
        if answer := await self._dispatcher.answer(line):
            self._transport.send(answer)

    def _refuse_long_line(self) -> None:
        text = f"A line holds up to {self._transport.limit:,} bytes. This one was not read."
        advice = "Send fewer or smaller attachments."
        self._transport.send(
            error_line(None, INVALID_REQUEST, text, code="line_too_long", next_step=advice)
        )

    async def _end_turns(self) -> None:
        await asyncio.gather(*(chat.close() for chat in self._client.chats.values()))

    async def _flush(self, feeding: "asyncio.Task[None]") -> None:
        async def send_all() -> None:
            await feeding
            await self._transport.until_below(1)

        self._feed.end()
        sending = asyncio.create_task(send_all())
        stalled = asyncio.create_task(self._transport.until_stalled(GRACE_SECONDS))
        await _first_of(sending, stalled)
        stalled.cancel()
        if not sending.cancel():
            sending.result()


async def _first_of(*futures: "asyncio.Future[Any]", seconds: float | None = None) -> None:
    await asyncio.wait(futures, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
