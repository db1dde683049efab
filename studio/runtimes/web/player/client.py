"""Has the player run checks and steps of play. This side imports no Qt."""

import asyncio
import math
import os
from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager
from pathlib import Path

from studio.base.records.checks import CheckResult, CheckRun
from studio.base.records.play import Device, LabelledPicture, Step, StepResult
from studio.base.records.recording import Recording
from studio.base.text import one_line
from studio.runtimes.playing.answers import clean_check, clean_step, keep_any_size
from studio.runtimes.web.player.process import PlayerProcess, start_player
from studio.runtimes.web.player.protocol import (
    CheckAnswer,
    CheckOrder,
    Job,
    Order,
    ReplayOrder,
    StartOrder,
    StepAnswer,
    StepOrder,
)
from studio.runtimes.web.preview.source import WebTarget
from studio.sandbox import ProcessSandbox

_MAX_PLAYERS = 3  # Each takes about 300 MiB.
_CHECKS_FOR_A_PLAYER = 4  # Starting one costs as much as three short checks.


def player_for(
    sandbox: ProcessSandbox | None, target: WebTarget
) -> AbstractAsyncContextManager[PlayerProcess]:
    return start_player(sandbox, target.folder, Job(target.source, dict(target.reach or {})))


async def run_checks(
    sandbox: ProcessSandbox | None,
    target: WebTarget,
    checks: Sequence[CheckRun],
    pictures: Path,
    on_start: Callable[[CheckRun], object],
) -> list[CheckResult]:
    """Run the checks, in several players if there are many. The results keep their order."""
    waiting, results = iter(enumerate(checks, 1)), dict[int, CheckResult]()

    async def run_some() -> None:
        async with player_for(sandbox, target) as player:
            for number, check in waiting:
                on_start(check)
                order = CheckOrder(
                    check.name, dict(check.files), check.without_input, check.blind, check.film_from
                )
                answer = await player.ask(order, CheckAnswer)
                kept = await keep_any_size(answer.pictures, pictures / f"check-{number}")
                results[number] = clean_check(check.name, answer.result, kept)

    wanted = math.ceil(len(checks) / _CHECKS_FOR_A_PLAYER)
    try:
        async with asyncio.TaskGroup() as players:
            for _ in range(min(wanted, _MAX_PLAYERS, os.cpu_count() or 1)):
                players.create_task(run_some())
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
    return [results[number] for number in sorted(results)]


class WebPlayer:
    def __init__(self, process: PlayerProcess) -> None:
        self._process = process

    async def start(self, device: Device, pictures: Path) -> StepResult:
        return await self._ask(StartOrder(device), pictures)

    async def step(self, step: Step, pictures: Path) -> StepResult:
        return await self._ask(StepOrder(step), pictures)

    async def replay(
        self, recording: Recording, seconds_before_end: float, pictures: Path
    ) -> StepResult:
        return await self._ask(ReplayOrder(recording, seconds_before_end), pictures)

    async def _ask(self, order: Order, pictures: Path) -> StepResult:
        answer = await self._process.ask(order, StepAnswer)
        paths = await keep_any_size([png for _, png in answer.pictures], pictures)
        labels = (one_line(label) for label, _ in answer.pictures)
        return clean_step(answer.result, tuple(map(LabelledPicture, labels, paths)))
