"""The proxy that all of Chromium's connections come to.

Invariants:

- It connects only to an admitted site's loopback port or its filtering proxy, never to an address
  from a request.
- A connection is tied to one site by its first request, which must carry that site's host and key.
  Later requests on it go to the same site, which checks host and key again.
- What goes to a filtering proxy is for a site that the creator allowed, and carries no key.

Chromium reads the proxy's port once, so one proxy lasts as long as the process. It runs on a
thread of its own, which starts with the first game.
"""

import asyncio
import base64
import secrets
import socket
import threading
from contextlib import closing, suppress

import h11

from studio.games.access.sites import allowed_targets, target_of
from studio.runtimes.web.preview import fence
from studio.runtimes.web.preview.fence import KEY_HEADER, Site

HEAD_SECONDS = 30  # Frees connections that never speak, such as preconnects.
BUFFER_BYTES = 512 * 1024  # Also the longest request head; Chromium's cookies fit.

_REFUSAL = b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"
_KEY = KEY_HEADER.lower().encode()


class FenceProxy:
    def __init__(self, listener: socket.socket) -> None:
        self._listener = listener
        self._sites: tuple[Site, ...] = ()  # Replaced whole, so the thread reads it with no lock.
        self._thread = threading.Thread(target=self._run, name="preview-proxy", daemon=True)

    def admit(self, site: Site) -> None:
        self._sites = (*self._sites, site)
        if self._thread.ident is None:
            self._thread.start()

    def dismiss(self, site: Site) -> None:
        """Undo one `admit`."""
        sites = list(self._sites)
        sites.remove(site)
        self._sites = tuple(sites)

    def _run(self) -> None:
        async def serve() -> None:
            server = await asyncio.start_server(
                self._serve_connection, sock=self._listener, limit=BUFFER_BYTES
            )
            await server.serve_forever()

        asyncio.run(serve())

    async def _serve_connection(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        with closing(writer), suppress(OSError, EOFError, asyncio.LimitOverrunError):
            head, request = await _read_request(reader)
            if request is not None and self._is_tunnel_to_a_game(request):
                # This is how a WebSocket starts. Its key comes in the request inside.
                writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
                head, request = await _read_request(reader)
            elif request is not None and (leave := self._preflight_answer(request)):
                writer.write(leave)
                return
            elif request is not None and (egress := self._egress_for(request)):
                await _join(reader, writer, egress.port, _for_egress(request, egress))
                return
            port = None if request is None else self._port_for(request)
            if port is None:
                writer.write(_REFUSAL)
            else:
                await _join(reader, writer, port, head)

    def _sites_named(self, name: bytes) -> list[Site]:
        text = name.decode("latin-1")
        return [site for site in self._sites if text in fence.own_names(site.host, site.source)]

    def _is_tunnel_to_a_game(self, request: h11.Request) -> bool:
        return request.method == b"CONNECT" and bool(self._sites_named(request.target))

    def _port_for(self, request: h11.Request) -> int | None:
        headers = dict(request.headers)
        for site in self._sites_named(headers.get(b"host", b"")):
            if secrets.compare_digest(headers.get(_KEY, b""), site.key.encode()):
                return site.port
        return None

    def _preflight_answer(self, request: h11.Request) -> bytes | None:
        """Answer a CORS preflight for a dev server's own address, or return None.

        That address is another origin, so the browser asks before it sends the key there. The
        question passes no interceptor and has no key.
        """
        headers = dict(request.headers)
        method = headers.get(b"access-control-request-method")
        if request.method != b"OPTIONS" or not method or _KEY in headers:
            return None
        if not self._sites_named(headers.get(b"host", b"")):
            return None
        allowed = [
            (b"Access-Control-Allow-Origin", headers.get(b"origin", b"null")),
            (b"Access-Control-Allow-Methods", method),
            (b"Access-Control-Allow-Headers", headers.get(b"access-control-request-headers", b"")),
            (b"Access-Control-Allow-Credentials", b"true"),
            (b"Connection", b"close"),
        ]
        return _head(b"HTTP/1.1 204 No Content", allowed)

    def _egress_for(self, request: h11.Request) -> fence.ProxyAddress | None:
        url = request.target.decode("latin-1")
        target = target_of(f"https://{url}" if request.method == b"CONNECT" else url)
        for site in self._sites:
            if target in allowed_targets(site.source.sites):
                return site.egress
        return None


def _for_egress(request: h11.Request, egress: fence.ProxyAddress) -> bytes:
    """Rewrite a request for the filtering proxy, without the key.

    That proxy takes one request a connection, so no later one goes unchecked.
    """
    ours = (_KEY, b"proxy-authorization")
    headers = [each for each in request.headers.raw_items() if each[0].lower() not in ours]
    login = base64.b64encode(f"run:{egress.password}".encode())
    headers.append((b"Proxy-Authorization", b"Basic " + login))
    return _head(b"%s %s HTTP/1.1" % (request.method, request.target), headers)


def _head(first_line: bytes, headers: list[tuple[bytes, bytes]]) -> bytes:
    return b"\r\n".join([first_line, *(b"%s: %s" % each for each in headers), b"", b""])


async def _join(
    reader: asyncio.StreamReader, writer: asyncio.StreamWriter, port: int, head: bytes
) -> None:
    far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port, limit=BUFFER_BYTES)
    far_writer.write(head)
    await asyncio.gather(_pump(reader, far_writer), _pump(far_reader, writer))


async def _read_request(reader: asyncio.StreamReader) -> tuple[bytes, h11.Request | None]:
    async with asyncio.timeout(HEAD_SECONDS):
        head = await reader.readuntil(b"\r\n\r\n")
    parser = h11.Connection(h11.SERVER)
    parser.receive_data(head)
    try:
        event = parser.next_event()
    except h11.RemoteProtocolError:
        return head, None
    return head, event if isinstance(event, h11.Request) else None


async def _pump(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
    """Copy until either end closes. Closing the sink then ends the opposite pump."""
    with closing(sink), suppress(OSError):
        while data := await source.read(BUFFER_BYTES):
            sink.write(data)
            await sink.drain()
