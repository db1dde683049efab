"""Starts the player in a game's sandbox, or has `on_host` start it where that cannot be.

Invariants, in the sandbox:

- It cannot change the game, and is offline unless the game has a dev server or allowed sites.
- It loads no code and no setting from a place that the agent's commands can write.
- Whatever it stores is in its own /dev/shm, which starts empty and ends with it.
"""

import asyncio
import contextlib
import importlib.util
import os
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Protocol, TypeVar

import msgspec

import studio
from studio.base.errors import StudioError
from studio.base.text import one_line
from studio.games.access.sites import allowed_targets
from studio.runtimes.playing.answers import failure
from studio.runtimes.web.player.protocol import MAX_ANSWER_BYTES, OWN_FOLDERS, Job, Order
from studio.runtimes.web.preview.entry_page import has_page
from studio.sandbox import Child, Overlay, ProcessSandbox, SandboxError
from studio.sandbox.host.interpreter import python_command, python_paths
from studio.sandbox.host.outside.own_browser import BrowserEnding

MEMORY_MIB = 4096
TIME_LIMIT = 180  # For one order, as a last resort: the process keeps shorter limits of its own.

_PACKAGE = os.path.dirname(os.path.realpath(studio.__file__))
_LIBRARIES = ("PySide6", "shiboken6", "qasync", "aiohttp", "h11", "msgspec")
_FONT_CACHE = "/var/cache/fontconfig"  # Without it every start reads every font.


_Answer = TypeVar("_Answer")


class _Process(Protocol):
    async def exchange(self, lines: bytes, limit: int) -> bytes: ...

    async def ending(self) -> BrowserEnding: ...


class PlayerProcess:
    """A running player. It takes one order at a time, and its answers are untrusted."""

    def __init__(self, process: _Process, job: Job) -> None:
        self._process, self._unsent = process, msgspec.json.encode(job) + b"\n"

    async def ask(self, order: Order, kind: type[_Answer]) -> _Answer:
        """Give an order, and decode its answer. Raises StudioError if the player fails."""
        lines, self._unsent = self._unsent + msgspec.json.encode(order) + b"\n", b""
        try:
            async with asyncio.timeout(TIME_LIMIT):
                if not (answer := await self._process.exchange(lines, MAX_ANSWER_BYTES)):
                    raise failure(_why_it_ended(await self._process.ending()))
        except TimeoutError:
            raise failure(f"it did not end within {TIME_LIMIT} s") from None
        except SandboxError as error:
            raise failure(str(error)) from error
        return await asyncio.to_thread(decode_answer, answer, kind)


def decode_answer(answer: bytes | str, kind: type[_Answer]) -> _Answer:
    try:
        return msgspec.json.decode(answer, type=kind)
    except (msgspec.DecodeError, RecursionError) as error:
        raise failure("its browser gave an answer that makes no sense") from error


@contextlib.asynccontextmanager
async def start_player(
    sandbox: ProcessSandbox | None, folder: Path, job: Job
) -> AsyncIterator[PlayerProcess]:
    """Start a player for the game in `folder`, and end it with the block.

    A dev server that the job names must be running in `sandbox`. Raises StudioError with the code
    `no_page` or `playtest_failed`.
    """
    if not job.source.ports and not await asyncio.to_thread(has_page, folder, job.source):
        raise StudioError(
            "The game has no page to play.",
            f"Put {job.source.page} back in its folder."
            if job.source.page
            else "Put an index.html at the top of its folder.",
            code="no_page",
        )
    folder, libraries = Path(os.path.realpath(folder)), _library_folders()
    argv = [*python_command(_PACKAGE, "runtimes.web.player.entry"), str(folder), *libraries]
    if sandbox and sandbox.capabilities.backend == "bubblewrap":
        job = msgspec.structs.replace(job, reach=None, in_sandbox=True)
        async with await _spawn(sandbox, argv, folder, libraries, job) as child:
            yield PlayerProcess(_InSandbox(child), job)
    else:
        from studio.runtimes.web.player.on_host import started_on_host

        async with started_on_host(argv, _PACKAGE, job) as browser:
            yield PlayerProcess(browser, job)


def _why_it_ended(ending: BrowserEnding) -> str:
    # Python's last line names the cause. After a signal, that line is only Chromium's chatter.
    cause = "" if ending.status < 0 else ending.stderr_tail[-400:].strip().rpartition("\n")[2]
    status = 128 - ending.status if ending.status < 0 else ending.status
    return one_line(f"its browser ended with status {status}. {cause}")


class _InSandbox:
    def __init__(self, child: Child) -> None:
        self._child = child
        self._errors = asyncio.create_task(self._read_errors())  # It ends with the pipe.

    async def exchange(self, lines: bytes, limit: int) -> bytes:
        self._child.stdin.write(lines)
        try:
            return await self._child.stdout.readline()
        except ValueError:
            raise failure(f"its browser gave an answer of over {limit >> 20} MiB") from None

    async def ending(self) -> BrowserEnding:
        result = await self._child.wait()
        for violation in result.violations:
            if violation.kind == "memory":
                raise failure(violation.detail)
        status = -result.signal if result.signal else result.exit_code
        return BrowserEnding(status or 0, (await self._errors).decode(errors="replace"))

    async def _read_errors(self) -> bytes:
        kept = b""
        while piece := await self._child.stderr.read(1 << 16):
            kept = (kept + piece)[-4096:]
        return kept


async def _spawn(
    sandbox: ProcessSandbox, argv: list[str], folder: Path, libraries: list[str], job: Job
) -> Child:
    readable = [*python_paths(_PACKAGE), *libraries, *filter(os.path.isdir, [_FONT_CACHE])]
    sites = sorted(map(str, allowed_targets(job.source.sites)))
    overlay = Overlay(
        readable_roots=[*readable, folder],
        deny_write=[folder],
        allowed_domains=sites,
        offline=not (sites or job.source.ports),
    )
    try:
        return await sandbox.spawn(
            argv,
            cwd=_PACKAGE,
            env=dict.fromkeys(OWN_FOLDERS, "/dev/shm/playtest"),
            label="play-test",
            overlay=overlay,
            memory_mib=MEMORY_MIB,
            line_limit=MAX_ANSWER_BYTES,
        )
    except SandboxError as error:
        raise failure(str(error)) from error


def _library_folders() -> list[str]:
    folders: dict[str, None] = {}
    for name in _LIBRARIES:
        found = importlib.util.find_spec(name)
        if found is None or found.origin is None:
            raise failure(f"{name} is not installed")
        folders[str(Path(found.origin).parent.parent.resolve())] = None
    return list(folders)
