"""One port on the sandbox's localhost that speaks both HTTP and SOCKS5."""

import os
import socket
from typing import TYPE_CHECKING

from .access import ProxyPolicy, ProxyTicket
from .connections import MAX_CONNECTIONS, Acceptor, Connection

if TYPE_CHECKING:
    from .dialling import ProxyLimits
    from .upstream import Network

_FULL = (
    b"HTTP/1.1 503 Too many connections through the sandbox's proxy\r\n"
    b"Connection: close\r\nContent-Length: 0\r\nRetry-After: 1\r\n\r\n"
)


class Proxy:
    def __init__(
        self,
        listener: socket.socket,
        gate: ProxyPolicy,
        *,
        network: "Network | None" = None,
        limits: "ProxyLimits | None" = None,
        max_connections: int = MAX_CONNECTIONS,
    ) -> None:
        self.gate = gate
        self._network, self._limits = network, limits
        self._environ = {k: v for k, v in os.environ.items() if k.lower().endswith("_proxy")}
        self.acceptor = Acceptor(listener, self._serve, when_full=_FULL, limit=max_connections)

    def url(self, ticket: ProxyTicket) -> str:
        return f"http://run:{ticket.token}@127.0.0.1:{self.acceptor.port}"

    def close(self) -> None:
        self.acceptor.close()

    def _serve(self, connection: Connection) -> None:
        # Most sandboxes never see a connection, and h11 takes longer to import than a run.
        from . import http, socks
        from .dialling import ProxyLimits, ProxySession
        from .upstream import Network

        limits = self._limits or ProxyLimits()
        session = ProxySession(
            connection, self.gate, self._network or Network(), self._environ, limits
        )
        connection.client.settimeout(limits.header_seconds)
        try:
            is_socks = connection.client.recv(1, socket.MSG_PEEK) == b"\x05"
            (socks if is_socks else http).serve(session)
        finally:
            session.close()
