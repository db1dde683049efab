"""Runs the studio's own browser outside the sandbox, for play on macOS and Windows."""

import asyncio
import contextlib
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from typing import IO, Any, NamedTuple, Self, TypeVar

from ...errors import Refused
from ..cancellation import uninterrupted
from .process_group import ProcessGroup

_T = TypeVar("_T")

_CHUNK = 1 << 16
_STDERR_TAIL_BYTES = 4096
_EXIT_SECONDS = 10  # Only a process that has left the tree could hold the pipes open so long.


class BrowserEnding(NamedTuple):
    """How the browser's process ended."""

    status: int
    """Negative after a signal."""
    stderr_tail: str
    """The end of what it wrote to stderr."""


class OwnBrowser:
    """The studio's own browser, where it cannot be sandboxed by us and Chromium holds the page.

    Its whole tree ends with it, on `stop`, and with the studio.
    """

    def __init__(self, group: ProcessGroup, process: "subprocess.Popen[bytes]") -> None:
        assert process.stdin is not None
        assert process.stdout is not None
        assert process.stderr is not None
        self._group, self._stdin, self._stdout = group, process.stdin, process.stdout
        self._errors = _on_a_thread(_tail_of, process.stderr)
        self._status = _on_a_thread(group.wait)

    @classmethod
    async def start(cls, argv: Sequence[str], *, cwd: str, env: Mapping[str, str]) -> Self:
        """Start it with exactly `env`. It must start nothing before it has read from its stdin.

        Raises Refused as root, for whom Chromium has no sandbox, and OSError if it cannot start.
        """
        if sys.platform != "win32" and os.geteuid() == 0:
            raise Refused("The browser’s own sandbox does not work for root. Start without sudo.")
        group = ProcessGroup()

        async def started() -> Self:
            return cls(group, await _on_a_thread(group.start, argv, cwd, env))

        try:
            return await uninterrupted(started())
        except asyncio.CancelledError:
            group.kill()
            raise

    async def exchange(self, lines: bytes, limit: int) -> bytes:
        """Write to it, and read a line of at most `limit` bytes, or nothing if it has ended."""
        await _on_a_thread(_feed, self._stdin, lines)
        return await _on_a_thread(self._stdout.readline, limit)

    async def ending(self) -> BrowserEnding:
        """Wait until it has ended."""
        status, errors = await asyncio.shield(asyncio.gather(self._status, self._errors))
        return BrowserEnding(status, errors.decode(errors="replace"))

    async def stop(self) -> None:
        self._group.kill()
        ended: list[asyncio.Future[Any]] = [self._status, self._errors]
        await uninterrupted(asyncio.wait(ended, timeout=_EXIT_SECONDS))
        for pipe in (self._stdin, self._stdout):
            _on_a_thread(_close, pipe)  # It waits for a thread that is still using the pipe.


def _on_a_thread(function: Callable[..., _T], *arguments: object) -> asyncio.Future[_T]:
    """Call a function on a thread of its own.

    These calls wait for one another, so a full pool would deadlock them.
    """
    outcome: Future[_T] = Future()
    outcome.set_running_or_notify_cancel()

    def call() -> None:
        try:
            outcome.set_result(function(*arguments))
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=call, name="browser", daemon=True).start()
    return asyncio.wrap_future(outcome)


def _feed(pipe: IO[bytes], data: bytes) -> None:
    with contextlib.suppress(OSError):
        pipe.write(data)
        pipe.flush()


def _close(pipe: IO[bytes]) -> None:
    with contextlib.suppress(OSError):
        pipe.close()


def _tail_of(pipe: IO[bytes]) -> bytes:
    kept = b""
    with pipe:
        while piece := os.read(pipe.fileno(), _CHUNK):
            kept = (kept + piece)[-_STDERR_TAIL_BYTES:]
    return kept
