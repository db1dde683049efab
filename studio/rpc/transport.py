"""Lines in and out over two file descriptors.

Each has a thread, as only blocking calls work alike on pipes, files and consoles everywhere. The
threads are daemons, so a peer that neither reads nor writes cannot keep the process alive.
"""

import asyncio
import contextlib
import os
import queue
import threading
import time
from collections.abc import Callable

from studio.rpc.lines import MAX_LINE_BYTES, LineSplitter

_CHUNK = 65536
_RETRY_SECONDS = 0.01  # For a descriptor that the parent has left non-blocking.


class Transport:
    """A connection to the client. It owns both descriptors, and closes them."""

    def __init__(self, source: int, sink: int, limit: int = MAX_LINE_BYTES) -> None:
        self.limit = limit
        self.unsent = 0
        """Bytes that the peer has not taken yet."""
        self.broken = asyncio.Event()
        self._loop = asyncio.get_running_loop()
        self._inbox: asyncio.Queue[bytes | None] = asyncio.Queue()
        self._taken = threading.Semaphore(0)
        self._outbox: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._progress = asyncio.Event()
        threading.Thread(target=self._read, args=(source,), daemon=True).start()
        threading.Thread(target=self._write, args=(sink,), daemon=True).start()

    async def receive(self) -> bytes | None:
        """Return the next line: None for one that is too long, and empty at the end."""
        line = await self._inbox.get()
        self._taken.release()
        return line

    def send(self, line: bytes) -> None:
        """Queue a line without waiting. A caller that keeps sending must use `until_below`."""
        if not self.broken.is_set():
            self.unsent += len(line) + 1
            self._outbox.put(line + b"\n")

    async def until_below(self, unsent: int) -> None:
        """Wait until fewer bytes than that are unsent, or the output has broken."""
        while self.unsent >= unsent and not self.broken.is_set():
            self._progress.clear()
            await self._progress.wait()

    async def until_stalled(self, seconds: float) -> None:
        """Wait until the peer has taken nothing for that long."""
        with contextlib.suppress(TimeoutError):
            while True:
                self._progress.clear()
                await asyncio.wait_for(self._progress.wait(), seconds)

    def close(self) -> None:
        self._outbox.put(None)

    def _read(self, source: int) -> None:
        splitter, chunk = LineSplitter(self.limit), b"..."
        while chunk:
            try:
                chunk = os.read(source, _CHUNK)
            except BlockingIOError:
                time.sleep(_RETRY_SECONDS)
                continue
            except OSError:
                chunk = b""
            for line in splitter.feed(chunk):
                self._on_loop(self._inbox.put_nowait, line)
                self._taken.acquire()
        os.close(source)
        self._on_loop(self._inbox.put_nowait, b"")

    def _write(self, sink: int) -> None:
        try:
            while (line := self._outbox.get()) is not None:
                rest = memoryview(line)
                while rest:
                    try:
                        count = os.write(sink, rest[:_CHUNK])
                    except BlockingIOError:
                        time.sleep(_RETRY_SECONDS)
                        continue
                    rest = rest[count:]
                    self._on_loop(self._on_written, count)
        except OSError:
            self._on_loop(self._on_broken)
        finally:
            os.close(sink)

    def _on_written(self, count: int) -> None:
        self.unsent -= count
        self._progress.set()

    def _on_broken(self) -> None:
        self.broken.set()
        self._progress.set()

    def _on_loop(self, callback: Callable[..., None], *arguments: object) -> None:
        with contextlib.suppress(RuntimeError):  # The loop has ended.
            self._loop.call_soon_threadsafe(callback, *arguments)
