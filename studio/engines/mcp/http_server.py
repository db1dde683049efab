"""Serves tools to an agent: MCP over streamable HTTP, at /mcp."""

import asyncio
import base64
import contextlib
import itertools
import json
import secrets
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence

from aiohttp import web

from studio.base import jsonrpc
from studio.base.errors import StudioError
from studio.base.jsonrpc import (
    INVALID_PARAMS,
    INVALID_REQUEST,
    METHOD_NOT_FOUND,
    InvalidRequest,
    RpcMessage,
    RpcRequest,
    RpcResponse,
)
from studio.base.records.conversation import ToolSpec
from studio.base.records.events import ToolResult
from studio.base.text import whole_text
from studio.engines.loopback_server import body_of, new_token, refusal, serving
from studio.engines.mcp.protocol import STUDIO, VERSIONS
from studio.models.dialect import Json, dig
from studio.sandbox.host.cancellation import uninterrupted

ToolHandler = Callable[[str, str], Awaitable[ToolResult]]
"""Runs a tool, given its name and its arguments as JSON."""

KEEP_ALIVE_SECONDS = 10.0  # Clients give up on a stream that is silent for a minute or so.
MAX_BODY_BYTES = 4 << 20
_MAX_CALLS = 32  # At once.
_SESSION = "Mcp-Session-Id"  # Keeps apart the request ids of an agent's connections.


@contextlib.asynccontextmanager
async def serve_tools(
    listener: socket.socket, specs: Sequence[ToolSpec], call: ToolHandler
) -> AsyncIterator[str]:
    """Serve the tools until the block ends, and yield the bearer token.

    A call may take hours. It is canceled when the client cancels it or hangs up, or the block is
    left, which waits for it to end.
    """
    server, token = _ToolServer(specs, call), new_token()
    try:
        async with serving(listener, token, server.answer):
            yield token
    finally:
        await uninterrupted(server.close())


class _ToolServer:
    def __init__(self, specs: Sequence[ToolSpec], call: ToolHandler) -> None:
        self._specs, self._call = specs, call
        self._running: dict[asyncio.Task[Json], tuple[str, object]] = {}

    async def close(self) -> None:
        for task in self._running:
            _cancel_once(task)
        await asyncio.gather(*self._running, return_exceptions=True)

    async def answer(self, request: web.BaseRequest) -> web.StreamResponse:
        if request.path != "/mcp":
            return refusal(404, "The studio's tools are at /mcp.")
        if "Origin" in request.headers:
            return refusal(403, "A page may not use the studio's tools.")
        if request.method != "POST":
            return web.Response(status=405, headers={"Allow": "POST"})
        if (body := await body_of(request, MAX_BODY_BYTES)) is None:
            return refusal(413, f"The request is over {MAX_BODY_BYTES >> 20} MiB.")
        try:
            message = jsonrpc.parse_typed(jsonrpc.decode_object(body))
        except InvalidRequest as error:
            return _error(error.id, error.code, error.message, status=400)
        if request.headers.get("MCP-Protocol-Version", VERSIONS[0]) not in VERSIONS:
            text = f"Begin with initialize, for version {VERSIONS[0]} or earlier."
            return _error(message.id, INVALID_REQUEST, text, status=400)
        return await self._dispatch(request, message)

    async def _dispatch(self, request: web.BaseRequest, message: RpcMessage) -> web.StreamResponse:
        if isinstance(message, RpcResponse):
            return web.Response(status=202)
        params, session = message.params, request.headers.get(_SESSION, "")
        if message.method == "notifications/cancelled":
            for task, owner in self._running.items():
                if owner == (session, params.get("requestId")):
                    _cancel_once(task)
        if not isinstance(message, RpcRequest):
            return web.Response(status=202)
        match message.method:
            case "initialize":
                wanted = params.get("protocolVersion")
                version = wanted if wanted in VERSIONS else VERSIONS[0]
                offer = {"capabilities": {"tools": {}}, "serverInfo": STUDIO}
                reply = jsonrpc.response(message.id, {"protocolVersion": version, **offer})
                return web.json_response(reply, headers={_SESSION: secrets.token_hex(16)})
            case "ping":
                return web.json_response(jsonrpc.response(message.id, {}))
            case "tools/list":
                tools = [
                    {"name": s.name, "description": s.description, "inputSchema": s.parameters}
                    for s in self._specs
                ]
                return web.json_response(jsonrpc.response(message.id, {"tools": tools}))
            case "tools/call" if not isinstance(params.get("name"), str):
                return _error(message.id, INVALID_PARAMS, "The call names no tool.")
            case "tools/call" if len(self._running) >= _MAX_CALLS:
                return _error(message.id, INVALID_REQUEST, "Too many calls are running at once.")
            case "tools/call":
                task = asyncio.create_task(self._result(params))
                self._running[task] = (session, message.id)
                task.add_done_callback(self._running.pop)
                try:
                    token = dig(params, "_meta", "progressToken")
                    return await _stream(request, message.id, token, task)
                finally:
                    _cancel_once(task)
        return _error(message.id, METHOD_NOT_FOUND, "The studio serves only tools.")

    async def _result(self, params: Json) -> Json:
        arguments = json.dumps(params.get("arguments") or {}, ensure_ascii=False)
        try:
            result = await self._call(params["name"], whole_text(arguments))
        except StudioError as error:
            result = ToolResult("", "", "error", str(error))
        pictures = [
            {"type": "image", "mimeType": p.media_type, "data": base64.b64encode(p.data).decode()}
            for p in result.pictures
        ]
        content = [{"type": "text", "text": result.text}, *pictures]
        return {"content": content, "isError": result.status != "ok"}


async def _stream(
    request: web.BaseRequest, id_: object, token: object, task: asyncio.Task[Json]
) -> web.StreamResponse:
    """Send a call's result as a server-sent event, and keep the connection alive until then."""
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
    with contextlib.suppress(ConnectionError):
        await response.prepare(request)
        for tick in itertools.count(1):
            if (await asyncio.wait([task], timeout=KEEP_ALIVE_SECONDS))[0]:
                break
            # Only progress resets a client's own timer, but it may be sent only when asked for.
            params = {"progressToken": token, "progress": tick}
            progress = jsonrpc.notification("notifications/progress", params)
            await response.write(b": waiting\n\n" if token is None else _event(progress))
        if not task.cancelled():
            await response.write(_event(jsonrpc.response(id_, task.result())))
    return response


def _cancel_once(task: asyncio.Task[Json]) -> None:
    """Cancel a task, unless that has been done: a second time would cut its clean-up short."""
    if not task.cancelling():
        task.cancel()


def _event(message: Json) -> bytes:
    return b"event: message\ndata: %b\n\n" % jsonrpc.encode_ascii(message)


def _error(id_: object, code: int, text: str, status: int = 200) -> web.Response:
    return web.json_response(jsonrpc.error_response(id_, code, text), status=status)
