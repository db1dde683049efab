"""The host's ends of a run's three standard streams."""

import asyncio
import contextlib
import os
import socket
import threading
from collections.abc import Sequence

from ..child import write_all
from ..stdio import StreamMode
from .link import CHUNK, Link, Stream, in_background


class HostStreams:
    def __init__(self, link: Link, stream_modes: Sequence[StreamMode]) -> None:
        self._stream_modes = stream_modes
        self._streams = [None if how == "closed" else link.open() for how in stream_modes]
        self._echoes: list[threading.Thread] = []
        self.numbers = [stream and stream.number for stream in self._streams]

    def connect(self) -> list[socket.socket | None]:
        """Make a socket for each pipe, as every event loop on Windows can wait on one."""
        ends: list[socket.socket | None] = [None, None, None]
        for fd, (how, stream) in enumerate(zip(self._stream_modes, self._streams, strict=True)):
            if stream and how == "pipe":
                ends[fd], far_end = socket.socketpair()
                in_background(stream.join, far_end)
            elif stream and fd == 0:
                in_background(_forward_input, stream)
            elif stream:
                self._echoes.append(in_background(_echo, stream, fd))
        return ends

    async def echoed(self) -> None:
        """Wait until all inherited output has been passed on."""
        for thread in self._echoes:
            await asyncio.to_thread(thread.join)

    def close(self) -> None:
        for stream in filter(None, self._streams):
            stream.close()


def _forward_input(stream: Stream) -> None:
    with contextlib.suppress(OSError):
        while data := os.read(0, CHUNK):
            stream.send(data)
    stream.end()


def _echo(stream: Stream, fd: int) -> None:
    while (data := stream.recv()) and write_all(fd, data):
        pass
    stream.close()
