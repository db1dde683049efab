"""Accepts connections, each on a thread of its own, and can cut any of them at once."""

import contextlib
import socket
import threading
import time
from collections.abc import Callable

from .socket_wait import InterruptibleListener, has_hung_up

MAX_CONNECTIONS = 128  # Package managers use up to 64. Each takes two threads and two descriptors.


class Connection:
    """A client's socket, and the socket that serves it."""

    def __init__(self, client: socket.socket) -> None:
        self.client = client
        self._sockets = [client]
        self._lock = threading.Lock()
        self.is_cut = False
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def adopt(self, other: socket.socket) -> socket.socket:
        with self._lock:
            self._sockets.append(other)
            if self.is_cut:
                raise ConnectionAbortedError("the connection was cut")
        other.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return other

    def client_has_left(self) -> bool:
        """Say whether the client has hung up or only finished sending, which look alike."""
        with self._lock:
            return any(map(has_hung_up, self._sockets[:1]))

    def cut(self) -> None:
        """Wake the threads that wait on these sockets; they close them."""
        with self._lock:
            self.is_cut = True
            for each in self._sockets:
                with contextlib.suppress(OSError):
                    each.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        with self._lock:
            while self._sockets:
                self._sockets.pop().close()


class Acceptor:
    def __init__(
        self,
        listener: socket.socket,
        serve: Callable[[Connection], None],
        *,
        when_full: bytes = b"",
        limit: int = MAX_CONNECTIONS,
    ) -> None:
        self._listener, self._serve = InterruptibleListener(listener), serve
        self._when_full, self._limit = when_full, limit
        self._lock = threading.Lock()
        self._open: set[Connection] = set()
        self.closed = False
        self.port: int = listener.getsockname()[1]
        self._thread = threading.Thread(target=self._accept, name="sandbox-accept", daemon=True)
        self._thread.start()

    def close(self) -> None:
        if self.closed:
            return
        self.closed = True
        with contextlib.suppress(OSError):
            self._listener.interrupt()
        self._thread.join()
        self._listener.close()
        with self._lock:
            for connection in self._open:
                connection.cut()

    def _accept(self) -> None:
        while not self.closed:
            try:
                self._take(self._listener.accept())
            except (OSError, RuntimeError):
                if not self.closed:
                    time.sleep(0.05)  # Out of descriptors or threads; connections will end.

    def _take(self, client: socket.socket) -> None:
        if len(self._open) >= self._limit:
            self._make_room()
        if len(self._open) >= self._limit:
            with client, contextlib.suppress(OSError):
                client.setblocking(False)
                client.send(self._when_full)
            return
        connection = Connection(client)
        with self._lock:
            self._open.add(connection)
        try:
            threading.Thread(target=self._handle, args=(connection,), daemon=True).start()
        except RuntimeError:
            self._forget(connection)
            raise

    def _make_room(self) -> None:
        """Cut the clients that have left, which would otherwise hold their places until idle."""
        with self._lock:
            for connection in [each for each in self._open if each.client_has_left()]:
                connection.cut()
                self._open.discard(connection)

    def _handle(self, connection: Connection) -> None:
        try:
            with contextlib.suppress(OSError):
                self._serve(connection)
        finally:
            self._forget(connection)

    def _forget(self, connection: Connection) -> None:
        connection.close()
        with self._lock:
            self._open.discard(connection)
