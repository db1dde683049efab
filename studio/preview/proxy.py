"""The proxy that all of Chromium's connections come to.

Invariants:

- It connects only to the loopback port of an admitted site, never to an address from a request.
- A connection is tied to one site by its first request, which must carry that site's host and key.
  Later requests on it go to the same site, which checks host and key again.

Chromium reads the proxy's port once, so one proxy lasts as long as the process. It runs on a
thread of its own, which starts with the first game.
"""

import asyncio
import secrets
import socket
import threading
from contextlib import closing, suppress

import h11

from studio.preview.fence import KEY_HEADER, Site

HEAD_SECONDS = 30  # Frees connections that never speak, such as preconnects.
BUFFER_BYTES = 512 * 1024  # Also the longest request head; Chromium's cookies fit.

_REFUSAL = b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"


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
        """Undoes one `admit`."""
        sites = list(self._sites)
        sites.remove(site)
        self._sites = tuple(sites)

    def _run(self) -> None:
        async def serve() -> None:
            server = await asyncio.start_server(self._meet, sock=self._listener, limit=BUFFER_BYTES)
            await server.serve_forever()

        asyncio.run(serve())

    async def _meet(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(OSError, EOFError, asyncio.LimitOverrunError):
            head, request = await _read_request(reader)
            if request is not None and self._is_tunnel_to_a_game(request):
                # This is how a WebSocket starts. Its key comes in the request inside.
                writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
                head, request = await _read_request(reader)
            port = None if request is None else self._port_for(request)
            if port is None:
                writer.write(_REFUSAL)
                return
            site_reader, site_writer = await asyncio.open_connection(
                "127.0.0.1", port, limit=BUFFER_BYTES
            )
            site_writer.write(head)
            await asyncio.gather(_pump(reader, site_writer), _pump(site_reader, writer))

    def _is_tunnel_to_a_game(self, request: h11.Request) -> bool:
        targets = [f"{site.host}:80".encode() for site in self._sites]
        return request.method == b"CONNECT" and request.target in targets

    def _port_for(self, request: h11.Request) -> int | None:
        headers = dict(request.headers)
        key = headers.get(KEY_HEADER.lower().encode(), b"")
        for site in self._sites:
            if headers.get(b"host") == site.host.encode() and secrets.compare_digest(
                key, site.key.encode()
            ):
                return site.port
        return None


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
    """Copies until either end closes. Closing the sink then ends the opposite pump."""
    with closing(sink), suppress(OSError):
        while data := await source.read(BUFFER_BYTES):
            sink.write(data)
            await sink.drain()
