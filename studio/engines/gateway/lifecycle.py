"""Starts and stops the gateway, on its own thread: requests are large and the window must draw."""

import asyncio
import contextlib
import socket
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future
from functools import partial

from studio.base.errors import StudioError
from studio.base.records.conversation import ModelChoice, Usage
from studio.engines.loopback_server import new_token, serving
from studio.models.addresses import clean_base_url
from studio.models.interface import Retrying
from studio.models.keys import clean_key
from studio.models.threads import on_own_loop, post
from studio.models.transport import ModelEndpoint, importing
from studio.sandbox.host.cancellation import uninterrupted


@contextlib.asynccontextmanager
async def serve_gateway(
    listener: socket.socket,
    choice: ModelChoice,
    key: str | None,
    *,
    admit: Callable[[], None],
    on_usage: Callable[[Usage], None],
    on_life: Callable[[], None],
    on_retry: Callable[[Retrying], None],
    on_failure: Callable[[StudioError], None],
) -> AsyncIterator[str]:
    """Serve as `choice.base_url` until the block ends, and yield the token that replaces the key.

    `admit` raises StudioError to refuse a request to the model, `on_life` is called now and then
    while one is open, and `on_retry` when one is held back or changed. All are called on the
    caller's loop, and never after the block. The agent need not wait: its connections queue on the
    listener.
    """
    base_url = clean_base_url(choice.provider, choice.base_url)
    server = ModelEndpoint(base_url, clean_key(key) if key and key.strip() else None)
    loop, token = asyncio.get_running_loop(), new_token()
    block_ended: Future[None] = Future()

    async def admit_here() -> None:
        if block_ended.done():
            raise StudioError("The studio has ended this turn.")
        admit()

    async def serve() -> None:
        with importing:
            from studio.engines.gateway.relay import GatewayCallbacks, GatewayRelay

        callbacks = GatewayCallbacks(
            lambda: asyncio.wrap_future(asyncio.run_coroutine_threadsafe(admit_here(), loop)),
            lambda usage: post(loop, partial(on_usage, usage)),
            lambda: post(loop, on_life),
            lambda retry: post(loop, partial(on_retry, retry)),
            lambda error: post(loop, partial(on_failure, error)),
        )
        async with (
            contextlib.aclosing(GatewayRelay(choice, server, callbacks)) as relay,
            serving(listener, token, relay.answer),
        ):
            await asyncio.shield(asyncio.wrap_future(block_ended))

    async def run_thread() -> None:
        try:
            await on_own_loop(serve)
        except StudioError as error:
            on_failure(error)

    gateway_task = asyncio.create_task(run_thread())
    try:
        yield token
    finally:
        block_ended.set_result(None)
        await uninterrupted(gateway_task)
