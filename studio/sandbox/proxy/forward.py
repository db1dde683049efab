"""Lets the host reach a server that runs on the sandbox's localhost."""

import socket
from collections.abc import Callable
from typing import Self

from ..errors import Refused
from .connections import Acceptor, Connection
from .relay import SocketRelay

# A server that is told "localhost" may have chosen either.
_LOOPBACKS = ((socket.AF_INET, "127.0.0.1"), (socket.AF_INET6, "::1"))


def check_port(port: int, *, allow_any: bool = False) -> int:
    if not isinstance(port, int) or not (0 if allow_any else 1) <= port <= 65535:
        raise Refused(f"{port!r} is not a port: use a number from 1 to 65535.")
    return port


class ExposedPort:
    """A port forwarded by `ProcessSandbox.expose`. It answers at `port` on the host's loopback."""

    def __init__(
        self, inner_port: int, host_port: int, make_socket: Callable[[int], socket.socket]
    ) -> None:
        self._inner_port, self._make_socket = check_port(inner_port), make_socket
        address = ("127.0.0.1", check_port(host_port, allow_any=True))
        try:
            listener = socket.create_server(address, backlog=socket.SOMAXCONN)
        except OSError:
            raise Refused(
                f"Port {host_port} is in use or reserved on this computer. Choose another."
            ) from None
        self._acceptor = Acceptor(listener, self._serve)
        self.port = self._acceptor.port

    @property
    def closed(self) -> bool:
        return self._acceptor.closed

    def close(self) -> None:
        self._acceptor.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _serve(self, connection: Connection) -> None:
        for family, address in _LOOPBACKS:
            inner = connection.adopt(self._make_socket(family))
            if inner.connect_ex((address, self._inner_port)) == 0:
                # A dev server's WebSocket is silent for as long as nothing changes.
                SocketRelay(connection, idle_seconds=None).run(inner)
                return
