"""Runs slow work away from the caller's event loop, which in the window is Qt's.

The threads are daemons, unlike those of `asyncio.to_thread`, so that a keyring prompt that is never
answered cannot keep the studio from quitting.
"""

import asyncio
import contextlib
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")


async def in_thread(work: Callable[[], T]) -> T:
    """Run blocking work in a new thread. Canceling stops the wait, not the work."""
    loop = asyncio.get_running_loop()
    finished = asyncio.Event()
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)
        post(loop, finished.set)

    threading.Thread(target=run, name="models", daemon=True).start()
    await finished.wait()
    return outcome.result()


async def on_own_loop(work: Callable[[], Awaitable[T]]) -> T:
    """Run `work` on a new event loop in a new thread. Canceling cancels it there too."""
    abandoned: Future[None] = Future()

    async def main() -> T:
        loop, task = asyncio.get_running_loop(), asyncio.current_task()
        assert task is not None
        abandoned.add_done_callback(lambda _: post(loop, task.cancel))
        return await work()

    def run() -> T:
        with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
            return runner.run(main())

    try:
        return await in_thread(run)
    finally:
        abandoned.set_result(None)


def post(loop: asyncio.AbstractEventLoop, callback: Callable[[], object]) -> None:
    """Call back on another thread's loop, unless that loop has closed."""
    with contextlib.suppress(RuntimeError):
        if not loop.is_closed():
            loop.call_soon_threadsafe(callback)
