"""Messages and many byte streams over one pair of pipes, on threads and so under any event loop.

Invariants:
- The reading thread never waits for a stream's consumer, so a stalled stream stalls no other.
- A sender has at most WINDOW unread bytes on a stream, which bounds the memory on both sides.
- Bytes sent before a stream's end or close are still delivered.
"""

import contextlib
import itertools
import json
import queue
import socket
import struct
import threading
from collections import deque
from collections.abc import Callable
from typing import IO, Any

GREETING = b"playpen-guest 1\n"
CHUNK = 1 << 16
WINDOW = 1 << 19
MAX_FRAME = 1 << 25  # Above the longest command with its environment, as JSON.

_HEADER = struct.Struct(">BII")  # Kind, stream, and the length of what follows.
_MESSAGE, _OPEN, _DATA, _CREDIT, _END, _CLOSE = range(6)

Message = dict[str, Any]


def in_background(work: Callable[..., object], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=work, args=arguments, name="sandbox-link", daemon=True)
    thread.start()
    return thread


class Stream:
    """Both directions of one stream. `send` and `recv` block, and each is for one thread."""

    def __init__(self, link: "Link", number: int) -> None:
        self.number, self._link = number, link
        self._changed = threading.Condition()
        self._received: deque[bytes] = deque()
        self._credit, self._unread = WINDOW, 0
        self._ended = self._closed = False

    def send(self, data: bytes) -> None:
        for start in range(0, len(data), CHUNK):
            piece = data[start : start + CHUNK]
            with self._changed:
                while not self._closed and self._credit < len(piece):
                    self._changed.wait()
                if self._closed:
                    raise BrokenPipeError("the stream is closed")
                self._credit -= len(piece)
            self._link._put(_DATA, self.number, piece)

    def recv(self) -> bytes:
        """Wait for the next bytes. Returns none at the end of the stream."""
        with self._changed:
            self._changed.wait_for(lambda: self._received or self._ended or self._closed)
            if not self._received:
                return b""
            data = self._received.popleft()
            self._unread -= len(data)
        self._link._put(_CREDIT, self.number, len(data).to_bytes(4, "big"))
        return data

    def end(self) -> None:
        """Tell the other side that nothing more will be sent."""
        self._link._put(_END, self.number)

    def close(self) -> None:
        self._take(_CLOSE, b"")
        self._link._streams.pop(self.number, None)
        self._link._put(_CLOSE, self.number)

    def join(self, sock: socket.socket) -> None:
        """Copy both ways until both are done, and close both. Blocks."""
        sent_all = False

        def upward() -> None:
            nonlocal sent_all
            try:
                while data := sock.recv(CHUNK):
                    self.send(data)
                self.end()
            except OSError:
                self.close()
            with self._changed:
                sent_all = True
                self._changed.notify_all()

        with sock:
            in_background(upward)
            with contextlib.suppress(OSError):
                while data := self.recv():
                    sock.sendall(data)
                sock.shutdown(socket.SHUT_WR)
                with self._changed:
                    self._changed.wait_for(lambda: sent_all or self._closed)
            self.close()
            with contextlib.suppress(OSError):
                sock.shutdown(socket.SHUT_RDWR)

    def _take(self, kind: int, data: bytes) -> None:
        with self._changed:
            if kind == _DATA:
                self._unread += len(data)
                if not data or self._unread > WINDOW:
                    raise ValueError("a stream broke its window")
                self._received.append(data)
            elif kind == _CREDIT:
                self._credit += int.from_bytes(data, "big")
            self._ended |= kind == _END
            self._closed |= kind == _CLOSE
            self._changed.notify_all()


class Link:
    """One end of the pipes between the studio and the guest.

    `on_message` is called on the reading thread, must not block, and gets None at the end.
    """

    def __init__(
        self,
        source: IO[bytes],
        sink: IO[bytes],
        on_message: Callable[[Message | None], None],
        *,
        is_host: bool,
    ) -> None:
        self._source, self._sink, self._on_message = source, sink, on_message
        self._numbers = itertools.count(1 if is_host else 2, 2)
        self._streams: dict[int, Stream] = {}
        self._outgoing: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self.alive = True

    def start(self) -> None:
        in_background(self._write)
        in_background(self._read)

    def send_message(self, message: Message) -> None:
        """Queue a message, without blocking. Raises ValueError if it is too long."""
        data = json.dumps(message).encode()
        if len(data) > MAX_FRAME:
            raise ValueError("the message is too long")
        self._put(_MESSAGE, 0, data)

    def open(self) -> Stream:
        """Open a new stream. Send the other side its number, for `stream`."""
        stream = Stream(self, next(self._numbers))
        self._streams[stream.number] = stream
        self._put(_OPEN, stream.number)
        if not self.alive:
            stream.close()
        return stream

    def stream(self, number: int) -> Stream:
        found = self._streams.get(number)
        if found is None:
            found = Stream(self, number)
            found.close()
        return found

    def hang_up(self) -> None:
        """Close the outgoing pipe, after what is queued has been sent."""
        self._outgoing.put(b"")

    def _put(self, kind: int, number: int, data: bytes = b"") -> None:
        if self.alive:
            self._outgoing.put(_HEADER.pack(kind, number, len(data)) + data)

    def _write(self) -> None:
        with contextlib.suppress(OSError), self._sink:
            while frame := self._outgoing.get():
                self._sink.write(frame)
                if self._outgoing.empty():
                    self._sink.flush()

    def _read(self) -> None:
        try:
            with contextlib.suppress(OSError, ValueError, struct.error), self._source:
                while self._read_frame():
                    pass
        finally:
            self.alive = False
            self.hang_up()
            for stream in self._streams.copy().values():
                stream.close()
            self._on_message(None)

    def _read_frame(self) -> bool:
        kind, number, length = _HEADER.unpack(self._source.read(_HEADER.size))
        if kind > _CLOSE or length > MAX_FRAME or len(data := self._source.read(length)) < length:
            return False
        if kind == _MESSAGE:
            self._on_message(json.loads(data))
        elif kind == _OPEN:
            self._streams[number] = Stream(self, number)
        elif stream := self._streams.get(number):
            stream._take(kind, data)
        return True
