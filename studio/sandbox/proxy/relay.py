"""Copies bytes between two sockets, both ways, until both are done or nothing moves."""

import contextlib
import os
import socket
import sys
import threading
import time

from . import socket_wait
from .connections import Connection

_CHUNK = 1 << 16
_PIPE_BYTES = 1 << 20
# The kernel gives one user 64 MiB of pipe buffers, and then shrinks every new pipe of theirs.
_bulk_pipes = threading.BoundedSemaphore(8)


class SocketRelay:
    def __init__(self, connection: Connection, idle_seconds: float | None) -> None:
        self._connection, self._idle_seconds = connection, idle_seconds
        self._moved_at = time.monotonic()

    def run(self, other: socket.socket) -> None:
        client = self._connection.client
        client.setblocking(False)
        other.setblocking(False)
        upward = threading.Thread(target=self._pump, args=(client, other), daemon=True)
        upward.start()
        self._pump(other, client)
        upward.join()

    def _pump(self, source: socket.socket, sink: socket.socket) -> None:
        try:
            self._copy(source, sink)
            sink.shutdown(socket.SHUT_WR)
        except OSError:
            self._connection.cut()

    def _copy(self, source: socket.socket, sink: socket.socket) -> None:
        while True:
            self._wait(source, to_write=False)
            data = memoryview(source.recv(_CHUNK))
            if not data:
                return
            is_bulk = len(data) == _CHUNK
            while data:
                self._wait(sink, to_write=True)
                data = data[sink.send(data) :]
            if is_bulk and socket_wait.LINUX_SOCKETS and _bulk_pipes.acquire(blocking=False):
                try:
                    self._splice(source, sink)
                    return
                finally:
                    _bulk_pipes.release()

    def _splice(self, source: socket.socket, sink: socket.socket) -> None:
        """Copy through a pipe, so that the bytes never leave the kernel."""
        if sys.platform != "linux":
            raise NotImplementedError
        import fcntl

        pipe_out, pipe_in = os.pipe()
        try:
            with contextlib.suppress(OSError):
                fcntl.fcntl(pipe_in, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
            while held := self._move(source.fileno(), pipe_in, _PIPE_BYTES, source, False):
                while held:
                    held -= self._move(pipe_out, sink.fileno(), held, sink, True)
        finally:
            os.close(pipe_out)
            os.close(pipe_in)

    def _move(self, source: int, sink: int, count: int, slow: socket.socket, to_write: bool) -> int:
        if sys.platform != "linux":
            raise NotImplementedError
        while True:
            try:
                moved = os.splice(source, sink, count, flags=os.SPLICE_F_NONBLOCK)
            except BlockingIOError:
                self._wait(slow, to_write=to_write)
            else:
                self._moved_at = time.monotonic()
                return moved

    def _wait(self, which: socket.socket, *, to_write: bool) -> None:
        """Wait until a socket is ready. Traffic in either direction resets the idle time."""
        while not socket_wait.is_ready(which, self._seconds_left(), to_write=to_write):
            if self._connection.is_cut:
                raise ConnectionAbortedError("the connection was cut")
        self._moved_at = time.monotonic()

    def _seconds_left(self) -> float | None:
        if self._idle_seconds is None:
            return None
        left = self._moved_at + self._idle_seconds - time.monotonic()
        if left <= 0:
            raise TimeoutError
        return left
