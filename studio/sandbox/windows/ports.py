"""Carries connections between Windows' loopback and the sandbox's, over the link.

Invariant: Windows dials only a listener that the studio made here and has not yet closed. The guest
names one by its number, and never by a port.
"""

import itertools
import socket
import weakref
from collections.abc import Callable
from typing import Any

from ..proxy.connections import Connection
from ..proxy.forward import ExposedPort
from .link import Message, Stream, in_background
from .session import WslSession

_numbers = itertools.count()


class Listener(socket.socket):
    """Listens on Windows' loopback, and gives as its address the one that the sandbox uses."""

    inner_port = 0
    on_close: Callable[[], object] | None = None

    def getsockname(self) -> Any:
        address, port = super().getsockname()
        return address, self.inner_port or port

    def close(self) -> None:
        if self.on_close:
            self.on_close()
        super().close()


class HostPorts:
    def __init__(self, session: WslSession) -> None:
        self._session = session
        self._listeners: weakref.WeakValueDictionary[int, Listener] = weakref.WeakValueDictionary()
        session.on_notification = self._on_connection

    def listen(self, port: int) -> Listener:
        """Listen on the sandbox's localhost. Blocks for one answer from the guest."""
        number, listener = next(_numbers), Listener()
        try:
            if exclusive := getattr(socket, "SO_EXCLUSIVEADDRUSE", None):
                listener.setsockopt(socket.SOL_SOCKET, exclusive, 1)
            listener.bind(("127.0.0.1", 0))
            listener.listen(socket.SOMAXCONN)
            self._listeners[number] = listener
            listener.on_close = weakref.finalize(listener, self._forget, number)
            listener.inner_port = self._session.call("listen", number=number, port=port)
        except BaseException:
            listener.close()
            raise
        return listener

    def expose(self, port: int, host_port: int) -> ExposedPort:
        return _Exposed(self._session, port, host_port)

    def _forget(self, number: int) -> None:
        self._listeners.pop(number, None)
        self._session.notify("close_port", number=number)

    def _on_connection(self, notification: Message) -> None:
        in_background(
            self._deliver,
            notification["listener"],
            self._session.link.stream(notification["stream"]),
        )

    def _deliver(self, number: int, stream: Stream) -> None:
        try:
            sock = socket.create_connection(socket.socket.getsockname(self._listeners[number]))
        except (KeyError, OSError):
            stream.close()
        else:
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            stream.join(sock)


class _Exposed(ExposedPort):
    def __init__(self, session: WslSession, port: int, host_port: int) -> None:
        self._session, self._number = session, next(_numbers)
        self._streams: set[Stream] = set()
        super().__init__(port, host_port, socket.socket)
        session.notify("expose", number=self._number, port=port)

    def close(self) -> None:
        super().close()
        self._session.notify("close_port", number=self._number)
        for stream in self._streams.copy():
            stream.close()

    def _serve(self, connection: Connection) -> None:
        stream = self._session.link.open()
        self._streams.add(stream)
        self._session.notify("dial", number=self._number, stream=stream.number)
        stream.join(connection.client)
        self._streams.discard(stream)
