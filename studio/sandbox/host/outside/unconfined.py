"""Runs one command with no sandbox. Only the guard calls this, after the creator's own yes."""

import asyncio
import contextlib
import os
import signal
import subprocess
import time
from collections.abc import Mapping
from typing import IO

from ...environment import passed_on
from ...errors import Refused
from ...output import CappedOutput
from ...policy.rules import argv_of
from ...results import RunResult
from ..cancellation import uninterrupted
from ..search_path import toolchain_path
from .process_group import ProcessGroup

_CAP = 256 * 1024
_DRAIN_SECONDS = 2  # A process that has left the group can hold the pipes open for good.
_DESKTOP = ("HOME", "USER", "LOGNAME", "DISPLAY", "WAYLAND_DISPLAY", "XDG_RUNTIME_DIR")


async def run_unconfined(
    command: str, *, cwd: str, env: Mapping[str, str], timeout: float
) -> RunResult:
    """Run a shell command outside the sandbox.

    It gets no key from our environment. Its process group ends with it, and with the studio.
    """
    argv, began, group = argv_of(command), time.monotonic(), ProcessGroup()
    whole = passed_on(os.environ) | {n: os.environ[n] for n in _DESKTOP if n in os.environ}
    whole |= {"PATH": await asyncio.to_thread(toolchain_path), **env}
    try:
        process = group.start(argv, cwd, whole)
    except OSError as error:
        raise Refused(f"The command could not start: {error.strerror}.") from None
    assert process.stdin is not None
    process.stdin.close()
    kept = CappedOutput(_CAP), CappedOutput(_CAP)
    readers = [
        asyncio.create_task(_read(pipe, output))
        for pipe, output in zip((process.stdout, process.stderr), kept, strict=True)
    ]
    ended = asyncio.ensure_future(asyncio.to_thread(group.wait))
    try:
        in_time, _ = await asyncio.wait([ended], timeout=timeout)
    finally:
        group.kill()
        with contextlib.suppress(OSError, subprocess.SubprocessError):
            process.kill()
        await uninterrupted(_finish(ended, readers))
    status = ended.result()
    return RunResult(
        exit_code=128 - status if status < 0 else status,
        signal=-status if -signal.NSIG < status < 0 else None,
        stdout=kept[0].text(),
        stderr=kept[1].text(),
        duration=time.monotonic() - began,
        timed_out=not in_time,
        truncated=any(each.truncated for each in kept),
        sandboxed=False,
        violations=(),
    )


async def _read(pipe: IO[bytes] | None, output: CappedOutput) -> None:
    reader = asyncio.StreamReader()
    transport, _ = await asyncio.get_running_loop().connect_read_pipe(
        lambda: asyncio.StreamReaderProtocol(reader), pipe
    )
    with contextlib.closing(transport):
        while data := await reader.read(1 << 16):
            output.add(data)


async def _finish(ended: "asyncio.Future[int]", readers: list["asyncio.Task[None]"]) -> None:
    await ended
    await asyncio.wait(readers, timeout=_DRAIN_SECONDS)
    for reader in readers:
        reader.cancel()
