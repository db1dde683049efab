"""Runs a game's checks, each in a Godot of its own.

A display costs a second to start, and a round trip in every frame. So a check that takes no picture
runs headless first. If it fails there it is run with a display, and that run counts: it has the
picture of the failure, and can capture the mouse.
"""

import asyncio
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec.structs import replace

from studio.base.records.checks import CHECKS_FOLDER, MAX_CHECK_PICTURES, CheckResult, CheckRun
from studio.base.records.play import SCREENS, Device
from studio.base.records.playtest import GameError
from studio.runtimes.godot import CHECK_SUFFIX
from studio.runtimes.godot.probed_game import GameOver, probed
from studio.runtimes.godot.target import GodotTarget
from studio.runtimes.playing.answers import clean_check, keep_any_size

_MAX_AT_ONCE = 3  # Each takes about 400 MiB.
# The window's size must be known before Godot starts, and so before it reads the check.
_DEVICE = re.compile(r"""^const +DEVICE\b[^=\n]*= *["']([^"'\n]*)""", re.MULTILINE)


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


async def _run(target: GodotTarget, check: CheckRun) -> tuple[CheckResult, list[bytes]]:
    file = check.name + CHECK_SUFFIX
    named = _DEVICE.search(check.files[file])
    device: Device = next((each for each in SCREENS if named and each == named[1]), "desktop")
    if named and named[1] != device:
        message = f"There is no device “{named[1][:40]}”. Use one of {', '.join(SCREENS)}."
        line = named.string.count("\n", 0, named.start()) + 1
        return CheckResult(check.name, "", False, message, f"{CHECKS_FOLDER}/{file}", line), []
    is_trial = check.without_input or check.blind  # It is meant to fail.
    if not (is_trial or _takes_pictures(check)):
        result, _, has_ended = await _run_once(target, check, device, draws=False)
        if result.ok or not has_ended:
            return result, []
    return (await _run_once(target, check, device, draws=True))[:2]


def _takes_pictures(check: CheckRun) -> bool:
    own = check.name + CHECK_SUFFIX
    used = (
        text for path, text in check.files.items() if path == own or not path.endswith(CHECK_SUFFIX)
    )
    return any("picture" in text for text in used)


async def _run_once(
    target: GodotTarget, check: CheckRun, device: Device, *, draws: bool
) -> tuple[CheckResult, list[bytes], bool]:
    """Return the result, its pictures, and whether the check ended rather than hung."""
    file, has_ended = check.name + CHECK_SUFFIX, True
    async with probed(target, device, draws=draws, without_input=check.without_input) as game:
        try:
            answer = await game.order(
                "check", file, dict(check.files), check.blind, MAX_CHECK_PICTURES
            )
            error, gave_input, shots = answer.failure, answer.gave_input, answer.pictures
        except GameOver as over:
            error, gave_input, shots = GameError(over.message, *game.place), False, []
            has_ended = over.cause not in ("frozen", "slow")
    result = CheckResult(
        check.name, game.title, not error, game_seconds=game.game_seconds, gave_input=gave_input
    )
    if error:
        result = replace(result, message=error.message, file=error.file, line=error.line)
    return result, [each.png for each in shots], has_ended
