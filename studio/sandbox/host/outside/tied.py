"""Runs a trusted program outside the sandbox, for no longer than its caller waits."""

import asyncio
import os
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future

from ..cancellation import uninterrupted
from .process_group import ProcessGroup

_MAX_LINE_BYTES = 1 << 16


async def run_tied(
    argv: Sequence[str], on_line: Callable[[bytes], object], *, cwd: str, env: Mapping[str, str]
) -> int:
    """Run a program with exactly `env`, pass on its standard output, and give its exit status.

    Canceling kills it and all that it started, as does the studio's end. Raises OSError.
    """
    loop, group, ended = asyncio.get_running_loop(), ProcessGroup(), Future[int]()

    def run() -> None:
        try:
            with group.start(argv, cwd, env) as process:
                assert process.stdin is not None
                assert process.stdout is not None
                assert process.stderr is not None
                process.stdin.close()
                drain = threading.Thread(target=_discard, args=[process.stderr.fileno()])
                drain.start()
                while line := process.stdout.readline(_MAX_LINE_BYTES):
                    loop.call_soon_threadsafe(on_line, line)
                status = group.wait()
                drain.join()
            ended.set_result(status)
        except Exception as error:
            ended.set_exception(error)

    threading.Thread(target=run, name="tied", daemon=True).start()
    outcome = asyncio.wrap_future(ended)
    try:
        return await asyncio.shield(outcome)
    finally:
        group.kill()
        await uninterrupted(asyncio.wait([outcome]))


def _discard(pipe: int) -> None:
    while os.read(pipe, _MAX_LINE_BYTES):
        pass
