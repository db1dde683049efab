"""Starts the process that does picture jobs, and gives them to it.

Invariants:

- Bytes go in and bytes come out. The process is told no path, and its answers are untrusted.
- On Linux it has a sandbox of its own, with no game and no network. WSL has no Qt, so on Windows,
  and on macOS too, it is a plain process with an empty environment.
- A picture that crashes it or keeps it busy costs only its own job.
"""

import asyncio
import contextlib
import importlib.util
import os
import sys
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import ClassVar, Generic, Self, TypeVar, cast

import msgspec

import studio
from studio.base.errors import StudioError
from studio.sandbox import ProcessSandbox, SandboxError
from studio.sandbox.host.cancellation import uninterrupted
from studio.sandbox.host.interpreter import python_command, python_paths
from studio.sandbox.host.outside.own_browser import OwnBrowser

Answer = TypeVar("Answer")

TIME_LIMIT = 30  # For one job. A sheet of fifty drawings takes a fraction of a second.
UNREADABLE = "The picture could not be read."
_SAVE_AGAIN = "Save it again as a PNG, or use another picture."
_MEMORY_MIB = 2048  # Several copies of the largest picture that is decoded.
_MAX_ANSWER_BYTES = 96 << 20
_PACKAGE = os.path.dirname(os.path.realpath(studio.__file__))
_LIBRARIES = ("PySide6", "shiboken6", "msgspec", "PIL")
_FONT_CACHE = "/var/cache/fontconfig"  # Without it every start reads every font.

_Exchange = Callable[[bytes], Awaitable[bytes]]


class Job(msgspec.Struct, Generic[Answer]):
    """A piece of work on pictures. Its fields and its answer are whatever msgspec can encode."""

    module: ClassVar[str]
    """The module in `qt/` whose `run(job)` does it."""
    answer: ClassVar[object]
    """The type of the answer, which is checked on arrival."""


class Reply(msgspec.Struct):
    answer: msgspec.Raw = msgspec.Raw()
    problem: str = ""


class PictureWorker:
    """Does one job at a time. The process starts with the first, and again after a failure."""

    def __init__(self) -> None:
        self._exchange: _Exchange | None = None
        self._cleanup, self._one_job = contextlib.AsyncExitStack(), asyncio.Lock()

    async def run(self, job: Job[Answer]) -> Answer:
        """Do a job. Raises StudioError, with the code `bad_picture` if a picture is at fault."""
        order = job.module.encode() + b" " + msgspec.json.encode(job) + b"\n"
        async with self._one_job:
            try:
                reply = await self._ask(order)
                if not reply.problem:
                    return cast("Answer", msgspec.json.decode(reply.answer, type=job.answer))
            except BaseException as error:
                await self.close()
                if isinstance(error, TimeoutError):
                    raise bad_picture(f"Drawing it took over {TIME_LIMIT} seconds.") from None
                if isinstance(error, ValueError | msgspec.DecodeError):
                    raise bad_picture("It is damaged, or too large to open.") from None
                if isinstance(error, SandboxError | OSError):
                    raise StudioError(
                        f"The studio could not start the part that opens pictures. {error}",
                        "Choose “Check the set-up” in the Help menu.",
                    ) from error
                raise
        raise bad_picture(reply.problem[:300])

    async def close(self) -> None:
        """End the process. A later job starts another."""
        self._exchange = None
        await uninterrupted(self._cleanup.pop_all().aclose())

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _ask(self, order: bytes) -> Reply:
        if self._exchange is None:
            start = _start_in_sandbox if sys.platform == "linux" else _start_on_host
            self._exchange = await start(self._cleanup)
        async with asyncio.timeout(TIME_LIMIT):
            return msgspec.json.decode(await self._exchange(order), type=Reply)


async def run_job(job: Job[Answer]) -> Answer:
    """Do one job in a new process. For several, keep a `PictureWorker`."""
    async with PictureWorker() as worker:
        return await worker.run(job)


async def _start_in_sandbox(cleanup: contextlib.AsyncExitStack) -> _Exchange:
    readable = [*python_paths(_PACKAGE), *_libraries(), *filter(os.path.isdir, [_FONT_CACHE])]
    sandbox = await ProcessSandbox.create(readable_roots=readable, memory_mib=_MEMORY_MIB)
    cleanup.push_async_callback(sandbox.close)
    child = await sandbox.spawn(
        _command(), cwd=_PACKAGE, label="pictures", line_limit=_MAX_ANSWER_BYTES
    )
    await cleanup.enter_async_context(child)

    async def exchange(order: bytes) -> bytes:
        child.stdin.write(order)
        return await child.stdout.readline()

    return exchange


async def _start_on_host(cleanup: contextlib.AsyncExitStack) -> _Exchange:
    env = {"PATH": os.defpath}
    if sys.platform == "win32":  # Without a screen, Qt does not ask Windows for its fonts.
        system = Path(os.environ["SYSTEMROOT"])
        env = {"SYSTEMROOT": str(system), "QT_QPA_FONTDIR": str(system / "Fonts")}
    process = await OwnBrowser.start(_command(), cwd=_PACKAGE, env=env)
    cleanup.push_async_callback(process.stop)
    return lambda order: process.exchange(order, _MAX_ANSWER_BYTES)


def _command() -> list[str]:
    return [*python_command(_PACKAGE, "pictures.qt.entry"), *_libraries()]


def _libraries() -> list[str]:
    origins = (spec.origin for spec in map(importlib.util.find_spec, _LIBRARIES) if spec)
    return sorted({str(Path(each).parent.parent.resolve()) for each in origins if each})


def bad_picture(why: str) -> StudioError:
    return StudioError(f"{UNREADABLE} {why}", _SAVE_AGAIN, code="bad_picture")
