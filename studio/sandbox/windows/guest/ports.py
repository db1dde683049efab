"""The sandbox's ends of the connections that cross the link."""

import socket

from ...enforcer import Enforcer
from ...proxy.connections import Acceptor, Connection
from ...proxy.forward import ExposedPort
from ..link import Link, Stream, in_background


class GuestPorts:
    def __init__(self, link: Link) -> None:
        self._link = link
        self._open: dict[int, Acceptor | ExposedPort] = {}

    def listen(self, enforcer: Enforcer, number: int, port: int) -> int:
        def carry(connection: Connection) -> None:
            stream = self._link.open()
            self._link.send_message({"listener": number, "stream": stream.number})
            stream.join(connection.client)

        self._open[number] = Acceptor(enforcer.listen(port), carry)
        return self._open[number].port

    def expose(self, enforcer: Enforcer, number: int, port: int) -> None:
        self._open[number] = enforcer.expose(port, 0)

    async def dial(self, number: int, stream: int) -> None:
        in_background(self._dial, number, self._link.stream(stream))

    async def close_port(self, number: int) -> None:
        if found := self._open.pop(number, None):
            found.close()

    def close(self) -> None:
        while self._open:
            self._open.popitem()[1].close()

    def _dial(self, number: int, stream: Stream) -> None:
        try:
            sock = socket.create_connection(("127.0.0.1", self._open[number].port))
        except (KeyError, OSError):
            stream.close()
        else:
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            stream.join(sock)
