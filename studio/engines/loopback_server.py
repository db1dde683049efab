"""An HTTP server for one agent, on a port of its sandbox, behind a token."""

import contextlib
import secrets
import socket
from collections.abc import AsyncIterator, Awaitable, Callable

from aiohttp import web

Handler = Callable[[web.BaseRequest], Awaitable[web.StreamResponse]]


def new_token() -> str:
    return f"playpen-{secrets.token_hex(24)}"


@contextlib.asynccontextmanager
async def serving(listener: socket.socket, token: str, handler: Handler) -> AsyncIterator[None]:
    """Serve the requests that show the token, until the block ends and cuts every connection.

    A handler is canceled when its client hangs up.
    """

    async def authenticate(request: web.BaseRequest) -> web.StreamResponse:
        scheme, _, bearer = request.headers.get("Authorization", "").partition(" ")
        shown = (request.headers.get("x-api-key", ""), bearer if scheme.lower() == "bearer" else "")
        if not any(each.isascii() and secrets.compare_digest(each, token) for each in shown):
            return refusal(401, "That is not the token which the studio gave for this turn.")
        return await handler(request)

    server = web.Server(authenticate, access_log=None, handler_cancellation=True)
    runner = web.ServerRunner(server, shutdown_timeout=0.01)
    await runner.setup()
    try:
        await web.SockSite(runner, listener).start()
        yield
    finally:
        for connection in server.connections:
            if connection.transport:
                connection.transport.abort()
        await runner.cleanup()


async def body_of(request: web.BaseRequest, limit: int) -> bytes | None:
    """Read a request's body. Return None if it is over the limit, as sent or once unpacked."""
    if (request.content_length or 0) > limit:
        return None
    body = bytearray()
    async for chunk in request.content.iter_any():
        body += chunk
        if len(body) > limit:
            return None
    return bytes(body)


def refusal(status: int, message: str) -> web.Response:
    """Build an error response that the clients of both Anthropic and OpenAI can read."""
    kind = "api_error" if status >= 500 else "invalid_request_error"
    error = {"type": "error", "error": {"type": kind, "message": message}}
    return web.json_response(error, status=status)
