"""Runs the studio's own browser outside the sandbox, for a play-test on macOS and Windows."""

import asyncio
import contextlib
import os
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from typing import IO, NamedTuple, TypeVar

from ..errors import Refused
from .cancellation import uninterrupted
from .process_group import ProcessGroup

_T = TypeVar("_T")

_CHUNK = 1 << 16
_STDERR_TAIL_BYTES = 4096
_EXIT_SECONDS = 10  # Only a process that has left the tree could hold the pipes open so long.


class BrowserEnding(NamedTuple):
    """How the browser's process ended, and what it printed."""

    status: int | None
    """Negative after a signal; None if the time ran out."""
    output: str
    stderr_tail: str
    """The end of what it wrote to stderr."""


async def run_own_browser(
    argv: Sequence[str],
    *,
    stdin: bytes,
    cwd: str,
    env: Mapping[str, str],
    timeout: float,
    output_cap: int,
) -> BrowserEnding:
    """Run the studio's own browser where it cannot be sandboxed by us, and Chromium holds the page.

    It gets exactly `env`, and must start nothing before it has read its stdin. Its whole tree ends
    with it, on a timeout or cancel, and with the studio. Output past the cap is dropped.
    Raises Refused as root, for whom Chromium has no sandbox, and OSError if it cannot start.
    """
    if sys.platform != "win32" and os.geteuid() == 0:
        raise Refused("The browser’s own sandbox does not work for root. Start without sudo.")
    group = ProcessGroup()

    async def communicate() -> BrowserEnding:
        process = await _on_a_thread(group.start, argv, cwd, env)
        assert process.stdin is not None
        assert process.stdout is not None
        assert process.stderr is not None
        _, output, errors, status = await asyncio.gather(
            _on_a_thread(_feed, process.stdin, stdin),
            _on_a_thread(_drain, process.stdout, slice(output_cap, None)),
            _on_a_thread(_drain, process.stderr, slice(-_STDERR_TAIL_BYTES)),
            _on_a_thread(group.wait),
        )
        return BrowserEnding(
            status, output.decode(errors="replace"), errors.decode(errors="replace")
        )

    work = asyncio.create_task(communicate())
    try:
        in_time, _ = await asyncio.wait([work], timeout=timeout)
    finally:
        group.kill()
        await uninterrupted(asyncio.wait([work], timeout=_EXIT_SECONDS))
        work.cancel()
    return work.result() if in_time else BrowserEnding(None, "", "")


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
    with contextlib.suppress(OSError), pipe:
        pipe.write(data)


def _drain(pipe: IO[bytes], dropped: slice) -> bytes:
    """Read a pipe to its end, and delete the slice `dropped` after each read."""
    kept = bytearray()
    with pipe:
        while piece := os.read(pipe.fileno(), _CHUNK):
            kept += piece
            del kept[dropped]
    return bytes(kept)
