"""Prints text that a model or a game had a say in, and handles the signals to stop."""

import asyncio
import errno
import os
import re
import signal
import sys
from collections.abc import Callable, Coroutine
from typing import Any

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def without_controls(text: str) -> str:
    """Remove the control characters by which text can drive a terminal."""
    return _CONTROL.sub("", text)


def as_typed(path: object) -> str:
    """Quote a path for a command that the user is to copy."""
    import shlex

    return f'"{path}"' if sys.platform == "win32" else shlex.quote(str(path))


def complain(text: str) -> None:
    """Print a line on standard error, after the program's name."""
    print(f"studio: {without_controls(text)}", file=sys.stderr, flush=True)


def write_out(data: bytes) -> None:
    """Write to standard output. If the reader has gone, discard this and all later output."""
    try:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
    except OSError as error:
        if error.errno != errno.EPIPE and (sys.platform, error.errno) != ("win32", errno.EINVAL):
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def on_stop_signal(stop: Callable[[int], object]) -> None:
    """Call `stop` with the number of each signal to stop, unless that signal is ignored."""
    loop = asyncio.get_running_loop()

    def hand_over(number: int, _: object) -> None:
        if not loop.is_closed():
            loop.call_soon_threadsafe(stop, number)

    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"):
        number = getattr(signal, name, None)
        if number and signal.getsignal(number) is not signal.SIG_IGN:
            try:
                loop.add_signal_handler(number, stop, number)
            except NotImplementedError:  # As on Windows.
                signal.signal(number, hand_over)


def run_until_stopped(work: Coroutine[Any, Any, int]) -> int:
    """Run `work` and return its exit status.

    A stop signal cancels it, and the status is then 128 plus the signal, as a shell gives it.
    """

    async def main() -> int:
        task, signals = asyncio.create_task(work), []

        def stop(number: int) -> None:
            signals.append(number)
            task.cancel()

        on_stop_signal(stop)
        await asyncio.wait([task])
        return 128 + signals[0] if task.cancelled() else task.result()

    return asyncio.run(main())
