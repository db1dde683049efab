"""A running sandboxed process."""

import asyncio
import codecs
import os
import select
import socket
import sys
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from .errors import SandboxError
from .host.cancellation import uninterrupted
from .output import CappedOutput
from .results import RunResult

StreamName = Literal["stdout", "stderr"]

_CHUNK = 1 << 16
# A process of another run can have been handed the pipe, and must not keep this run waiting.
_DRAIN_SECONDS = 2.0


class Pipes(NamedTuple):
    """The host's ends of a child's streams; None where the child uses the host's own."""

    stdin: int | None
    stdout: int | None
    stderr: int | None


class Child:
    """A process from `ProcessSandbox.spawn`.

    Read `stdout` and `stderr`, or a full pipe stalls the process.

    As an async context manager it stops the process tree and closes the pipes on the way out.
    """

    stdin: asyncio.StreamWriter
    stdout: asyncio.StreamReader
    stderr: asyncio.StreamReader

    def __init__(self, outcome: "asyncio.Task[RunResult]", stop: Callable[[], None]) -> None:
        self._outcome, self._stop = outcome, stop
        self._transports: dict[asyncio.StreamReader, asyncio.BaseTransport] = {}

    async def _connect(self, pipes: Pipes, line_limit: int) -> None:
        loop = asyncio.get_running_loop()
        self.stdout, self.stderr = (asyncio.StreamReader(line_limit) for _ in range(2))
        files = [
            None if fd is None else open(fd, mode, buffering=0)  # noqa: SIM115
            for fd, mode in zip(pipes, ("wb", "rb", "rb"), strict=True)
        ]
        if files[0]:
            protocol = asyncio.StreamReaderProtocol(asyncio.StreamReader())
            writing, _ = await loop.connect_write_pipe(lambda: protocol, files[0])
            self.stdin = asyncio.StreamWriter(writing, protocol, None, loop)
            self._outcome.add_done_callback(lambda _: _abort(writing))
        for reader, file in zip((self.stdout, self.stderr), files[1:], strict=True):
            if file is None:
                reader.feed_eof()
            else:
                factory = lambda reader=reader: asyncio.StreamReaderProtocol(reader)  # noqa: E731
                self._transports[reader], _ = await loop.connect_read_pipe(factory, file)

    async def _connect_sockets(self, ends: Sequence[socket.socket | None], line_limit: int) -> None:
        loop = asyncio.get_running_loop()
        readers = [asyncio.StreamReader(line_limit) for _ in ends]
        self.stdout, self.stderr = readers[1:]
        for reader, sock in zip(readers, ends, strict=True):
            if sock is None:
                reader.feed_eof()
                continue
            factory = lambda reader=reader: _OneWay(reader)  # noqa: E731
            transport, protocol = await loop.create_connection(factory, sock=sock)
            if reader is readers[0]:
                self.stdin, writing = (
                    asyncio.StreamWriter(transport, protocol, None, loop),
                    transport,
                )
                self._outcome.add_done_callback(lambda _: _abort(writing))  # noqa: B023
            else:
                self._transports[reader] = transport

    @property
    def running(self) -> bool:
        return not self._outcome.done()

    async def wait(self) -> RunResult:
        """Wait until the whole tree has ended. The result's `stdout` and `stderr` are empty."""
        return await asyncio.shield(self._outcome)

    async def stop(self) -> RunResult:
        """Send TERM to the whole tree, KILL shortly after, and close the pipes."""
        self._stop()
        try:
            return await uninterrupted(self._outcome)
        finally:
            self._close_pipes()

    def _close_pipes(self) -> None:
        for transport in self._transports.values():
            transport.close()

    async def __aenter__(self) -> "Child":
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.stop()


class _OneWay(asyncio.StreamReaderProtocol):
    """A socket in place of a pipe, which closes at its end as a pipe does."""

    def eof_received(self) -> bool:
        super().eof_received()
        return False


def _abort(transport: asyncio.WriteTransport) -> None:
    if not transport.is_closing() or transport.get_write_buffer_size():
        transport.abort()


class Collector:
    """Feeds a child its input and gathers its output, for `ProcessSandbox.run`."""

    def __init__(
        self, cap: int, on_output: Callable[[StreamName, str], None] | None, echo: bool
    ) -> None:
        self.stdout, self.stderr = CappedOutput(cap), CappedOutput(cap)
        self._on_output, self._echo = on_output, echo

    async def collect(self, child: Child, stdin: bytes | None) -> RunResult:
        readers = [
            asyncio.create_task(self._read("stdout", child.stdout, self.stdout, child)),
            asyncio.create_task(self._read("stderr", child.stderr, self.stderr, child)),
        ]
        try:
            if stdin is not None:
                child.stdin.write(stdin)
                child.stdin.close()
            await asyncio.wait([child._outcome])
            if not all(reader.done() for reader in readers):
                await asyncio.wait(readers, timeout=None if self._echo else _DRAIN_SECONDS)
            for reader in filter(asyncio.Task.done, readers):
                reader.result()
            return child._outcome.result()
        except SandboxError as error:
            raise SandboxError(f"{error} {self.stderr.text()[-500:]}".strip()) from None
        finally:
            for reader in readers:
                reader.cancel()

    async def _read(
        self, name: StreamName, stream: asyncio.StreamReader, kept: CappedOutput, child: Child
    ) -> None:
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        try:
            while True:
                data = await stream.read(_CHUNK)
                kept.add(data)
                if self._echo and not write_all(1 if name == "stdout" else 2, data):
                    child._transports[stream].close()  # So the child learns of it, as in a shell.
                if self._on_output and (text := decoder.decode(data, final=not data)):
                    self._on_output(name, text)
                if not data:
                    return
        except Exception:
            child._stop()
            raise


def write_all(fd: int, data: bytes) -> bool:
    """Write all the bytes, waiting if need be. Returns False if the reader has gone."""
    try:
        while data:
            if sys.platform != "win32":  # There it takes only sockets, and writes always wait.
                select.select([], [fd], [])
            data = data[os.write(fd, data) :]
    except OSError:
        return False
    return True
