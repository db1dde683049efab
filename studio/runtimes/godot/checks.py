"""Runs a game's checks, each in a Godot of its own.

A display costs a second to start, and a round trip in every frame. So a check that takes no picture
runs headless first. If it fails there it is run with a display, and that run counts: it has the
picture of the failure, and can capture the mouse.
"""

import asyncio
import os
import re
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from studio.base.records.checks import (
    CHECKS_FOLDER,
    FILM_PICTURES,
    FILM_RATE,
    MAX_CHECK_PICTURES,
    CheckResult,
    CheckRun,
)
from studio.base.records.play import SCREENS, Device
from studio.base.records.playtest import GameError
from studio.runtimes.godot import CHECK_SUFFIX
from studio.runtimes.godot.probed_game import Answer, GameOver, ProbedGame, probed
from studio.runtimes.godot.target import GodotTarget
from studio.runtimes.playing.answers import clean_check, keep_any_size

_MAX_AT_ONCE = 3  # Each takes about 400 MiB.
# The window's size must be known before Godot starts, and so before it reads the check.
_DEVICE = re.compile(r"""^const +DEVICE\b[^=\n]*= *["']([^"'\n]*)""", re.MULTILINE)


class Pauses(NamedTuple):
    """The frames after which a check stops, so that the game can be seen."""

    first: int
    on_pause: Callable[[Answer], Awaitable[int | None]]
    """Returns the frame of the next pause, if there is to be one."""
    is_filmed: bool = False
    """Whether each pause brings a picture. Otherwise the game is drawn on its display."""


class Played(NamedTuple):
    result: CheckResult
    pictures: list[bytes]
    has_ended: bool
    """False if it hung."""


async def run_checks(
    target: GodotTarget,
    checks: Sequence[CheckRun],
    pictures: Path,
    on_start: Callable[[CheckRun], object],
) -> list[CheckResult]:
    free = asyncio.Semaphore(min(_MAX_AT_ONCE, os.cpu_count() or 1))

    async def run(number: int, check: CheckRun) -> CheckResult:
        async with free:
            on_start(check)
            found, pngs = await _run(target, check)
        return clean_check(
            check.name, found, await keep_any_size(pngs, pictures / f"check-{number}")
        )

    try:
        async with asyncio.TaskGroup() as group:
            runs = [group.create_task(run(*each)) for each in enumerate(checks, 1)]
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
    return [each.result() for each in runs]


def device_of(check: CheckRun) -> Device | CheckResult:
    """Return the device that a check names, or its failure if there is no such device."""
    file = check.name + CHECK_SUFFIX
    named = _DEVICE.search(check.files[file])
    device: Device = next((each for each in SCREENS if named and each == named[1]), "desktop")
    if named and named[1] != device:
        message = f"There is no device “{named[1][:40]}”. Use one of {', '.join(SCREENS)}."
        line = named.string.count("\n", 0, named.start()) + 1
        return CheckResult(check.name, "", False, message, f"{CHECKS_FOLDER}/{file}", line)
    return device


async def _run(target: GodotTarget, check: CheckRun) -> tuple[CheckResult, list[bytes]]:
    if isinstance(device := device_of(check), CheckResult):
        return device, []
    start = partial(probed, target, device, without_input=check.without_input)
    if check.film_from is not None:
        async with start() as game:
            return await _film(game, check, check.film_from)
    is_trial = check.without_input or check.blind  # It is meant to fail.
    if not (is_trial or _takes_pictures(check)):
        async with start(draws=False) as game:
            played = await play_check(game, check)
        if played.result.ok or not played.has_ended:
            return played.result, []
    async with start() as game:
        return (await play_check(game, check))[:2]


async def _film(game: ProbedGame, check: CheckRun, start: float) -> tuple[CheckResult, list[bytes]]:
    due = (round((start + number / FILM_RATE) * 60) for number in range(1, FILM_PICTURES + 1))
    film: list[bytes] = []

    async def keep(pause: Answer) -> int | None:
        film.extend(each.png for each in pause.pictures[:1])
        return next(due, None)

    return (await play_check(game, check, Pauses(next(due), keep, is_filmed=True))).result, film


def _takes_pictures(check: CheckRun) -> bool:
    own = check.name + CHECK_SUFFIX
    used = (
        text for path, text in check.files.items() if path == own or not path.endswith(CHECK_SUFFIX)
    )
    return any("picture" in text for text in used)


async def play_check(game: ProbedGame, check: CheckRun, pauses: Pauses | None = None) -> Played:
    file, has_ended = check.name + CHECK_SUFFIX, True
    pause, is_filmed = (pauses.first, pauses.is_filmed) if pauses else (None, False)
    try:
        answer = await game.order(
            "check", file, dict(check.files), check.blind, MAX_CHECK_PICTURES, pause, is_filmed
        )
        while pauses and pause is not None and answer.kind == "paused":
            pause = await pauses.on_pause(answer)
            answer = await game.order("go_on", pause)
        error, gave_input, shots = answer.failure, answer.gave_input, answer.pictures
    except GameOver as over:
        error, gave_input, shots = GameError(over.message, *game.place), False, []
        has_ended = over.cause not in ("frozen", "slow")
    result = CheckResult(
        check.name, game.title, not error, game_seconds=game.game_seconds, gave_input=gave_input
    )
    if error:
        result = replace(result, message=error.message, file=error.file, line=error.line)
    return Played(result, [each.png for each in shots], has_ended)
