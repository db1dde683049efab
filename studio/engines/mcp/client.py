"""Asks one thing at a time of an MCP server on stdio, which may crash, hang or print anything.

Its output is read only while an answer is due, so between calls a flood just fills a pipe.
"""

import asyncio
import contextlib
from collections.abc import Callable
from typing import Any

from studio.base import jsonrpc
from studio.base.jsonrpc import METHOD_NOT_FOUND, PendingRequests, RpcRequest, RpcResponse
from studio.engines.mcp.protocol import STUDIO, VERSIONS
from studio.models.dialect import Json, dig
from studio.sandbox import Child

MAX_BYTES = 16 << 20  # Up to one answer, and with it. Room for a few pictures.
_MAX_LINES = 10_000
_MAX_PAGES = 20
_TAIL_BYTES, _TAIL_SHOWN = 16_384, 400  # More is kept than shown, so that secrets are masked whole.
_EXIT_SECONDS = 2.0
_STATELESS = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
    "io.modelcontextprotocol/clientInfo": STUDIO,
}


class ServerBroken(Exception):
    """The server is of no more use. The text follows its name, as in "ended unexpectedly"."""


class ErrorResponse(Exception):
    """The server answered with an error, in its own words."""


class McpClient:
    def __init__(self, child: Child, mask: Callable[[str], str]) -> None:
        self._child, self._mask = child, mask
        self._pending, self._tail = PendingRequests(), b""
        self._meta: Json = {}
        self._draining = asyncio.create_task(self._drain())

    @property
    def output_tail(self) -> str:
        """The end of its stderr, and of any output that was no message."""
        return " ".join(self._mask(self._tail.decode(errors="replace")).split())[-_TAIL_SHOWN:]

    async def close(self, *, gently: bool) -> None:
        """Close its stdin and, if `gently`, let it save its work. The caller stops the process."""
        try:
            self._child.stdin.close()
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_EXIT_SECONDS if gently else 0):
                    await self._child.wait()
        finally:
            self._draining.cancel()

    async def connect(self) -> list[Any]:
        """Do the handshake, and return the server's tools, unchecked."""
        hello = {"protocolVersion": VERSIONS[0], "capabilities": {}, "clientInfo": STUDIO}
        try:
            await self.request("initialize", hello)
            self._send(jsonrpc.notification("notifications/initialized"))
        except ErrorResponse:  # Later versions have no handshake.
            self._meta = {"_meta": _STATELESS}
        tools: list[Any] = []
        params: Json = {}
        for _ in range(_MAX_PAGES):
            page = await self.request("tools/list", params)
            if not isinstance(page.get("tools"), list):
                raise ServerBroken("sent a list of tools that the studio cannot read")
            tools += page["tools"]
            if not page.get("nextCursor"):
                return tools
            params = {"cursor": page["nextCursor"]}
        raise ServerBroken("sent a list of tools with no end")

    async def request(self, method: str, params: Json) -> Json:
        """Send a request and return its result. Raises ServerBroken or ErrorResponse."""
        bytes_left = MAX_BYTES
        with self._pending.open() as (id_, answer):
            self._send(jsonrpc.request(id_, method, params | self._meta))
            for _ in range(_MAX_LINES):
                await asyncio.sleep(0)  # Or a flood would leave no room for Stop.
                line = await self._line()
                if (bytes_left := bytes_left - len(line)) < 0:
                    break
                self._handle(line)
                if answer.done():
                    return _result_of(answer.result())
        raise ServerBroken("sent a flood of output in place of an answer")

    async def _line(self) -> bytes:
        try:
            line = await self._child.stdout.readline()
        except ValueError:
            raise ServerBroken(f"sent a line of over {MAX_BYTES >> 20} MiB") from None
        if line:
            return line
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_EXIT_SECONDS):
                await asyncio.shield(self._draining)
                status = (await self._child.wait()).exit_code
                raise ServerBroken(f"ended unexpectedly, with exit status {status}")
        raise ServerBroken("closed its output")

    def _handle(self, line: bytes) -> None:
        """Act on one line. A server gets no model, no folders and no word with the creator."""
        if (members := jsonrpc.decode_object(line)) is None:
            self._add_to_tail(line)
            return
        match jsonrpc.parse(members):
            case RpcResponse() as response:
                self._pending.resolve(response)
            case RpcRequest(id=int() | str() as id_, method="ping"):
                self._send(jsonrpc.response(id_, {}))
            case RpcRequest(id=int() | str() as id_):
                self._send(jsonrpc.error_response(id_, METHOD_NOT_FOUND, "Not offered."))

    def _send(self, message: Json) -> None:
        if not self._child.stdin.is_closing():
            self._child.stdin.write(jsonrpc.encode_ascii(message) + b"\n")

    def _add_to_tail(self, data: bytes) -> None:
        self._tail = (self._tail + data)[-_TAIL_BYTES:]

    async def _drain(self) -> None:
        while data := await self._child.stderr.read(1 << 16):
            self._add_to_tail(data)
            await asyncio.sleep(0.01)  # A flood is held to 6 MB/s.


def _result_of(response: RpcResponse) -> Json:
    if response.error:
        raise ErrorResponse(str(dig(response.error, "message") or response.error))
    if not isinstance(response.result, dict):
        raise ServerBroken("sent an answer that the studio cannot read")
    return response.result
