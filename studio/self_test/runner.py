"""Runs the self-test as a process of its own.

Invariant: that process has a throw-away studio folder. So it sees none of the creator's games,
chats, keys, hooks or rules. It shares only the programs that the studio has installed.
"""

import asyncio
import sys
from collections import deque
from collections.abc import Callable

import msgspec

from studio.base.errors import StudioError
from studio.base.temp_files import temporary_directory
from studio.sandbox.host.cancellation import uninterrupted
from studio.sandbox.host.locations import tools_folder
from studio.sandbox.host.outside.trusted import run_trusted
from studio.sandbox.host.search_path import toolchain_path
from studio.self_test.report import STEPS, STOP_FILE, StepResult
from studio.setup.report import without_home, without_secrets

COMMAND = (sys.executable, "-I" if sys.flags.isolated else "-P", "-B", "-m", __package__)


async def run_self_test(on_step: Callable[[StepResult], None]) -> list[StepResult]:
    """Run every step, and return how each ended. Can be canceled; raises StudioError."""
    results: list[StepResult] = []
    other_lines: deque[str] = deque(maxlen=12)

    def take(result: StepResult) -> None:
        detail = without_home(without_secrets(result.detail.strip()))
        result = msgspec.structs.replace(result, detail=detail)
        results.extend([result] * (result.status != "running"))
        on_step(result)

    def on_line(line: str) -> None:
        try:
            take(msgspec.json.decode(line, type=StepResult))
        except msgspec.DecodeError:
            other_lines.append(line)

    path = await asyncio.to_thread(toolchain_path)
    try:
        with temporary_directory("playpen-self-test-") as folder:
            argv = [*COMMAND, str(folder), tools_folder()]
            running = asyncio.ensure_future(run_trusted(argv, on_line, path=path))
            try:
                status = await asyncio.shield(running)
            except asyncio.CancelledError:
                (folder / STOP_FILE).touch()
                await uninterrupted(running)
                raise
    except OSError as error:
        raise StudioError(f"The self-test could not start: {error}.") from None
    for step in list(STEPS)[len(results) :][:1]:
        said = "\n".join([f"The test itself ended with status {status}.", *other_lines])
        take(StepResult(step, "failed", said))
    return results
