"""The proxy's HTTP side: CONNECT, and one plain request for each connection.

Every message is parsed and written anew by h11, so what the site reads is what was checked.
"""

import base64
import contextlib
import re
import socket
import time
from collections.abc import Iterable
from http import HTTPStatus

import h11

from .access import Blocked, ProxyTicket
from .dialling import ProxySession, UpstreamRoute
from .domains import Target, split_authority
from .relay import SocketRelay
from .upstream import Unreachable

Headers = list[tuple[bytes, bytes]]

_URL = re.compile(rb"(?:http|ws)://([^/?#@]*)((?:[/?][^#]*)?)(?:#.*)?", re.I)
_HOP_BY_HOP = {b"connection", b"keep-alive", b"proxy-connection", b"proxy-authorization"}
_CHUNK = 1 << 16
_LINGER_SECONDS = 2  # To read what a refused client is still sending, or it misses the answer.


class Rejected(Exception):
    def __init__(self, status: int, text: str) -> None:
        super().__init__(text)
        self.status = status


class HttpPeer:
    """One socket and its h11 state."""

    def __init__(self, sock: socket.socket, role: type[h11.CLIENT | h11.SERVER], limit: int):
        self.socket = sock
        self.state = h11.Connection(role, max_incomplete_event_size=limit)
        self._limit = limit

    def receive(self, deadline: float | None = None) -> h11.Event | type[h11.PAUSED]:
        received = 0
        while (event := self.state.next_event()) is h11.NEED_DATA:
            if deadline is not None:
                self.socket.settimeout(max(0.001, deadline - time.monotonic()))
            data = self.socket.recv(max(1, min(_CHUNK, self._limit + 1 - received)))
            received += len(data)
            self.state.receive_data(data)
        return event  # type: ignore[return-value]

    def send(self, event: h11.Event) -> None:
        self.socket.sendall(self.state.send(event) or b"")


def serve(session: ProxySession) -> None:
    limits = session.limits
    client = HttpPeer(session.connection.client, h11.SERVER, limits.header_bytes)
    try:
        try:
            request = client.receive(time.monotonic() + limits.header_seconds)
            client.socket.settimeout(limits.idle_seconds)
            if isinstance(request, h11.Request):
                _answer(session, client, request)
        except h11.RemoteProtocolError as error:
            raise Rejected(error.error_status_hint, f"The request is not valid: {error}.") from None
        except h11.LocalProtocolError as error:
            raise Rejected(400, f"The request cannot be passed on: {error}.") from None
        except Blocked as reason:
            raise Rejected(403, str(reason)) from None
        except Unreachable as reason:
            raise Rejected(502, f"The site could not be reached: {reason}.") from None
    except Rejected as rejection:
        if client.state.our_state in (h11.IDLE, h11.SEND_RESPONSE):
            client.socket.sendall(plain_response(rejection.status, str(rejection)))
            _linger(client.socket)


def plain_response(status: int, text: str) -> bytes:
    body = f"Playpen sandbox: {text}\n".encode()
    challenge = 'Proxy-Authenticate: Basic realm="sandbox"\r\n' if status == 407 else ""
    head = (
        f"HTTP/1.1 {status} {HTTPStatus(status).phrase}\r\n{challenge}Connection: close\r\n"
        f"Content-Type: text/plain; charset=utf-8\r\nContent-Length: {len(body)}\r\n\r\n"
    )
    return head.encode() + body


def destination(method: bytes, target: bytes) -> tuple[Target, bytes, bytes]:
    """Return where a request goes, its Host header, and its path. Raises Rejected."""
    authority, path, default_port = target, b"", None
    if method != b"CONNECT":
        url = _URL.fullmatch(target)
        if not url:
            raise Rejected(400, "Ask for a whole http:// address, or use CONNECT for https.")
        authority, path, default_port = url[1], b"/" + url[2].removeprefix(b"/"), 80
    try:
        host, port = split_authority(authority.decode())
        if (port := port or default_port) is None:
            raise ValueError("CONNECT needs a port")
    except ValueError as error:
        raise Rejected(400, f"The address is not valid: {error}.") from None
    place = Target(host, port)
    return place, str(place).removesuffix(f":{default_port}").encode(), path


def open_tunnel(
    session: ProxySession, ticket: ProxyTicket, target: Target
) -> tuple[socket.socket, bytes]:
    """Connect to a target. Returns the socket, and any bytes that have already come from it."""
    route = session.reach(ticket, target, tunnel=True)
    if route.via is None:
        return route.socket, b""
    company = HttpPeer(route.socket, h11.CLIENT, session.limits.header_bytes)
    name = str(target).encode()
    try:
        headers = [(b"Host", name), *route.via.headers]
        company.send(h11.Request(method=b"CONNECT", target=name, headers=headers))
        company.send(h11.EndOfMessage())
        response = company.receive()
    except (OSError, h11.ProtocolError):
        raise Unreachable("this computer's own proxy broke off") from None
    if not isinstance(response, h11.Response) or response.status_code // 100 != 2:
        status = getattr(response, "status_code", "nothing")
        raise Unreachable(f"this computer's own proxy answered {status}")
    return route.socket, company.state.trailing_data[0]


def _answer(session: ProxySession, client: HttpPeer, request: h11.Request) -> None:
    ticket = _ticket(session, request)
    target, host, path = destination(request.method, request.target)
    if request.method == b"CONNECT":
        site, early = open_tunnel(session, ticket, target)
        client.socket.sendall(b"HTTP/1.1 200 Connection established\r\n\r\n" + early)
        site.sendall(client.state.trailing_data[0])
        SocketRelay(session.connection, session.limits.idle_seconds).run(site)
        return
    names = {name for name, _ in request.headers}
    if {b"content-length", b"transfer-encoding"} <= names:
        raise Rejected(400, "The request gives its length in two ways.")
    route = session.reach(ticket, target, tunnel=False)
    site_peer = HttpPeer(route.socket, h11.CLIENT, session.limits.header_bytes)
    _send_request(client, site_peer, _rewritten(request, route, host, path))
    try:
        _send_response(session, site_peer, client)
    except (h11.RemoteProtocolError, ConnectionResetError, TimeoutError):
        raise Unreachable("it gave no valid answer") from None


def _ticket(session: ProxySession, request: h11.Request) -> ProxyTicket:
    scheme, _, encoded = dict(request.headers).get(b"proxy-authorization", b"").partition(b" ")
    with contextlib.suppress(ValueError):
        token = base64.b64decode(encoded).partition(b":")[2].decode()
        if scheme.lower() == b"basic" and (ticket := session.gate.find(token)):
            return ticket
    raise Rejected(407, "Use the whole address in HTTP_PROXY, with its name and password.")


def _passed_on(headers: Iterable[tuple[bytes, bytes]], also_drop: set[bytes]) -> Headers:
    return [(name, value) for name, value in headers if name.lower() not in also_drop]


def _rewritten(request: h11.Request, route: UpstreamRoute, host: bytes, path: bytes) -> h11.Request:
    """Rewrite a request for the site.

    The Host header is ours, as the client's could pick another site at the same address.
    """
    upgrade = any(name == b"upgrade" for name, _ in request.headers)
    headers = [
        (b"Host", host),
        *_passed_on(request.headers.raw_items(), _HOP_BY_HOP | {b"host", b"expect"}),
        (b"Connection", b"Upgrade" if upgrade else b"close"),
        *(route.via.headers if route.via else ()),
    ]
    target = b"http://" + host + path if route.via else path
    return h11.Request(method=request.method, target=target, headers=headers)


def _send_request(client: HttpPeer, site: HttpPeer, request: h11.Request) -> None:
    if client.state.they_are_waiting_for_100_continue:
        client.send(h11.InformationalResponse(status_code=100, headers=[]))
    event: object = request
    while isinstance(event, h11.Request | h11.Data | h11.EndOfMessage):
        try:
            site.send(event)
        except OSError:
            return  # A site may answer, and hang up, before it has read the body.
        event = None if isinstance(event, h11.EndOfMessage) else client.receive()


def _send_response(session: ProxySession, site: HttpPeer, client: HttpPeer) -> None:
    while True:
        event = site.receive()
        if isinstance(event, h11.InformationalResponse) and event.status_code == 101:
            client.send(event)
            client.socket.sendall(site.state.trailing_data[0])
            site.socket.sendall(client.state.trailing_data[0])
            SocketRelay(session.connection, session.limits.idle_seconds).run(site.socket)
            return
        if isinstance(event, h11.Response):
            headers = _passed_on(event.headers.raw_items(), _HOP_BY_HOP)
            headers.append((b"Connection", b"close"))
            status, reason = event.status_code, event.reason
            client.send(h11.Response(status_code=status, reason=reason, headers=headers))
        elif isinstance(event, h11.Data):
            client.send(event)
        elif not isinstance(event, h11.InformationalResponse):
            client.send(h11.EndOfMessage())
            if client.state.their_state is h11.SEND_BODY:
                _linger(client.socket)
            return


def _linger(sock: socket.socket) -> None:
    sock.shutdown(socket.SHUT_WR)
    deadline = time.monotonic() + _LINGER_SECONDS
    while (left := deadline - time.monotonic()) > 0:
        sock.settimeout(left)
        if not sock.recv(_CHUNK):
            return
