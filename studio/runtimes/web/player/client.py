"""Has the player run checks and steps of play. This side imports no Qt."""

import asyncio
import math
import os
from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager
from pathlib import Path

from studio.base.checks import CheckResult, CheckRun
from studio.base.play import Device, LabelledPicture, Step, StepResult
from studio.base.playtest import GameError
from studio.base.rate_limit import MAX_DISTINCT
from studio.base.recording import Recording
from studio.base.text import one_line, without_escapes
from studio.runtimes.web.player.answers import clean_error, keep_pictures, size_of
from studio.runtimes.web.player.process import PlayerProcess, start_player
from studio.runtimes.web.player.protocol import (
    MAX_SIDE,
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
_MAX_TITLE = 200
_MAX_JSON = 256 * 1024  # The page's own limit is lower, and has a sentence for the agent.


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
                order = CheckOrder(check.name, dict(check.files), check.without_input, check.blind)
                answer = await player.ask(order, CheckAnswer)
                kept = await _keep(answer.pictures, pictures / f"check-{number}")
                results[number] = _clean_check(check.name, answer.result, kept)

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
        paths = await _keep([png for _, png in answer.pictures], pictures)
        labels = (one_line(label) for label, _ in answer.pictures)
        return _clean_step(answer.result, tuple(map(LabelledPicture, labels, paths)))


async def _keep(pictures: Sequence[bytes], folder: Path) -> tuple[str, ...]:
    # A replay has the size that the creator's view had.
    sizes = [size for size in map(size_of, pictures) if max(size) <= MAX_SIDE]
    return await asyncio.to_thread(keep_pictures, pictures, folder, sizes)


def _seconds(given: float) -> float:
    return round(given, 2) if math.isfinite(given) and given > 0 else 0


def _clean_check(name: str, found: CheckResult, pictures: tuple[str, ...]) -> CheckResult:
    error = clean_error(GameError(found.message, found.file, found.line))
    return CheckResult(
        name=name,
        title=one_line(found.title)[:_MAX_TITLE] or name,
        ok=found.ok,
        message=error.message,
        file=error.file,
        line=error.line,
        game_seconds=_seconds(found.game_seconds),
        pictures=pictures,
        gave_input=found.gave_input,
    )


def _clean_step(found: StepResult, pictures: tuple[LabelledPicture, ...]) -> StepResult:
    return StepResult(
        game_seconds=_seconds(found.game_seconds),
        failure=found.failure and clean_error(found.failure),
        is_over=found.is_over,
        replay_matches=found.replay_matches,
        value=found.value and found.value[:_MAX_JSON],
        state=found.state and found.state[:_MAX_JSON],
        state_problem=one_line(found.state_problem),
        text=without_escapes(found.text[:_MAX_JSON]),
        scenes=tuple(map(one_line, found.scenes[:MAX_DISTINCT])),
        errors=tuple(map(clean_error, found.errors[:MAX_DISTINCT])),
        logged=tuple(map(clean_error, found.logged[:MAX_DISTINCT])),
        missing=tuple(map(one_line, found.missing[:MAX_DISTINCT])),
        blocked=tuple(map(one_line, found.blocked[:MAX_DISTINCT])),
        pictures=pictures,
    )
