"""The proxy's SOCKS5 side (RFC 1928), with a name and password (RFC 1929). CONNECT only."""

import socket
import time
from collections.abc import Callable

from .access import Blocked
from .dialling import ProxySession
from .domains import Target, clean_host
from .http import open_tunnel
from .relay import SocketRelay
from .upstream import Unreachable

_PASSWORD, _NO_METHOD = 2, 0xFF
_CONNECT = 1
_IPV4, _NAME, _IPV6 = 1, 3, 4
_GRANTED, _FAILED, _NOT_ALLOWED, _UNREACHABLE, _BAD_COMMAND, _BAD_ADDRESS = 0, 1, 2, 4, 7, 8

Read = Callable[[int], bytes]


class BadSocksRequest(Exception):
    def __init__(self, code: int) -> None:
        self.code = code


def serve(session: ProxySession) -> None:
    client = session.connection.client
    read = _reader(client, time.monotonic() + session.limits.header_seconds)
    if _PASSWORD not in read(read(2)[1]):
        client.sendall(bytes([5, _NO_METHOD]))
        return
    client.sendall(bytes([5, _PASSWORD]))
    read(read(2)[1])  # The name; only the password matters.
    ticket = session.gate.find(read(read(1)[0]).decode("latin-1"))
    client.sendall(bytes([1, ticket is None]))
    if ticket is None:
        return
    try:
        site, early = open_tunnel(session, ticket, read_request(read))
    except BadSocksRequest as error:
        client.sendall(_reply(error.code))
    except Blocked:
        client.sendall(_reply(_NOT_ALLOWED))
    except Unreachable:
        client.sendall(_reply(_UNREACHABLE))
    else:
        client.sendall(_reply(_GRANTED) + early)
        SocketRelay(session.connection, session.limits.idle_seconds).run(site)


def read_request(read: Read) -> Target:
    version, command, _, kind = read(4)
    if kind == _NAME:
        host = read(read(1)[0]).decode(errors="replace")
    elif kind in (_IPV4, _IPV6):
        family, size = (socket.AF_INET, 4) if kind == _IPV4 else (socket.AF_INET6, 16)
        host = socket.inet_ntop(family, read(size))
    else:
        raise BadSocksRequest(_BAD_ADDRESS)
    port = int.from_bytes(read(2))
    if version != 5 or command != _CONNECT:
        raise BadSocksRequest(_BAD_COMMAND)
    try:
        if port:
            return Target(clean_host(host), port)
    except ValueError:
        pass
    raise BadSocksRequest(_FAILED)


def _reply(code: int) -> bytes:
    return bytes([5, code, 0, _IPV4]) + bytes(6)


def _reader(client: socket.socket, deadline: float) -> Read:
    def read(count: int) -> bytes:
        data = b""
        while len(data) < count:
            client.settimeout(max(0.001, deadline - time.monotonic()))
            if not (more := client.recv(count - len(data))):
                raise ConnectionAbortedError("the client left")
            data += more
        return data

    return read
