"""The HTTP client that reaches a dev server.

Invariants:

- It connects only to the loopback ports that it was given, and follows no redirect.
- The fence's key is never passed on.
"""

import socket
from collections.abc import Mapping

import aiohttp
from aiohttp import web
from aiohttp.abc import AbstractResolver, ResolveResult
from yarl import URL

from studio.runtimes.web.preview.fence import KEY_HEADER

CONNECT_SECONDS = 10
MAX_HEADER_BYTES = 64 * 1024

_ONE_HOP = {"connection", "keep-alive", "te", "trailer", "transfer-encoding", "upgrade"}
_NOT_PASSED_ON = {KEY_HEADER.lower(), "host", "accept-encoding", "expect"}


class _Loopback(AbstractResolver):
    """Resolves to both loopback addresses, as a server on "localhost" may take either."""

    def __init__(self, with_ipv6: bool) -> None:
        self._places = [(socket.AF_INET, "127.0.0.1"), (socket.AF_INET6, "::1")][: 1 + with_ipv6]

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        flags = socket.AI_NUMERICHOST
        return [
            ResolveResult(hostname=host, host=address, port=port, family=kind, proto=0, flags=flags)
            for kind, address in self._places
        ]

    async def close(self) -> None:
        pass


class DevServerClient:
    def __init__(self, reach: Mapping[int, int] | None) -> None:
        self._reach = None if reach is None else dict(reach)
        no_redirects = aiohttp.TraceConfig()  # `ws_connect` has no switch for them.
        no_redirects.on_request_redirect.append(_refuse_redirect)
        self.client = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, resolver=_Loopback(with_ipv6=reach is None)),
            timeout=aiohttp.ClientTimeout(connect=CONNECT_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,
            skip_auto_headers=("Accept-Encoding", "Content-Type", "User-Agent"),
            max_field_size=MAX_HEADER_BYTES,
            trace_configs=[no_redirects],
        )

    def url(self, port: int, path: str) -> URL:
        near = port if self._reach is None else self._reach[port]
        return URL(f"http://localhost:{near}/{path.removeprefix('/')}", encoded=True)

    def headers(self, request: web.BaseRequest, port: int) -> list[tuple[str, str]]:
        """Rewrite the headers as if the page came from the dev server, which checks that."""
        own = {"origin": f"http://localhost:{port}", "sec-fetch-site": "same-origin"}
        return [("Host", f"localhost:{port}")] + [
            (name, own.get(name.lower(), value))
            for name, value in end_to_end(request.headers)
            if name.lower() not in _NOT_PASSED_ON and not name.lower().startswith("sec-websocket-")
        ]


async def _refuse_redirect(
    _client: object, _context: object, redirect: aiohttp.TraceRequestRedirectParams
) -> None:
    redirect.response.close()
    raise aiohttp.ClientError("A dev server's redirect is not followed.")


def end_to_end(headers: Mapping[str, str]) -> list[tuple[str, str]]:
    return [
        (name, value)
        for name, value in headers.items()
        if name.lower() not in _ONE_HOP and not name.lower().startswith("proxy-")
    ]


async def read_start(response: aiohttp.ClientResponse, most: int) -> str:
    body = bytearray()
    while len(body) < most and (chunk := await response.content.read(most - len(body))):
        body += chunk
    return body.decode(errors="replace")
