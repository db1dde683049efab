"""Long work on files, off the event loop, that ends soon after it is canceled."""

import asyncio
import contextlib
import contextvars
import threading
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from studio.sandbox.host.cancellation import uninterrupted

P = ParamSpec("P")
T = TypeVar("T")

_stop: contextvars.ContextVar[threading.Event] = contextvars.ContextVar("stop")


class _Stopped(Exception):
    pass


async def in_thread(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Run `work` on a thread.

    If canceled, wait until the thread has left `work`, so that its files can be removed.
    """
    stop, context = threading.Event(), contextvars.copy_context()
    context.run(_stop.set, stop)
    future = asyncio.get_running_loop().run_in_executor(
        None, lambda: context.run(work, *args, **kwargs)
    )
    try:
        await asyncio.wait([future])
    except asyncio.CancelledError:
        stop.set()
        with contextlib.suppress(Exception):
            await uninterrupted(future)
        raise
    return future.result()


def stop_if_canceled() -> None:
    """Raise if the `in_thread` call around this work was canceled. Call it in long loops."""
    if (stop := _stop.get(None)) and stop.is_set():
        raise _Stopped
