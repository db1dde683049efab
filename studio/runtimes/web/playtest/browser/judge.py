"""Judges a recorded run: whether its input changed anything, and whether it showed anything."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager

from studio.runtimes.web.driver.pictures import differ
from studio.runtimes.web.driver.tab import Crashed, Frozen, Screenshot, StepFailed, Tab
from studio.runtimes.web.playtest.browser.recording import RecordedStep, replay

OpenTab = Callable[[], AbstractAsyncContextManager[Tab]]
"""Gives a new tab in which the game has loaded."""

COMPARING_SECONDS = 75  # Enough to replay the longest script twice.


async def responds_to_input(steps: Sequence[RecordedStep], open_tab: OpenTab) -> bool | None:
    """Replay the run without its input, and tell whether that looks different.

    Leaving the title screen is no proof of working controls, so the runs compared all leave it.

    Only if what lies behind it never repeats itself does that step count as the answer.
    """
    inputs = [index for index, step in enumerate(steps) if step.has_input]
    in_play = [index for index in inputs if not steps[index].starts]
    try:
        async with asyncio.timeout(COMPARING_SECONDS):
            for deaf_from in dict.fromkeys(in_play[:1] + inputs[:1]):
                verdict = await _compare(steps, deaf_from, open_tab)
                if verdict or (verdict is False and deaf_from in in_play):
                    return verdict
    except (Frozen, Crashed, StepFailed, TimeoutError):
        pass
    return None


async def _compare(steps: Sequence[RecordedStep], deaf_from: int, open_tab: OpenTab) -> bool | None:
    """Tell whether the input from `deaf_from` on changed a picture, or return None if unsure.

    A difference counts only if two runs without the input agree with each other at that moment.
    Whatever follows real time makes them disagree.
    """
    async with open_tab() as tab:
        found = await _first_difference(tab, steps, deaf_from)
    if found is None:
        return False
    index, first = found
    if index < deaf_from:
        return None
    async with open_tab() as tab:
        moments = replay(tab, steps[: index + 1], deaf_from=deaf_from)
        second = [screenshot async for _, screenshot in moments][-1]
    return None if differ(first.picture, second.picture) else True


async def _first_difference(
    tab: Tab, steps: Sequence[RecordedStep], deaf_from: int
) -> tuple[int, Screenshot] | None:
    last = max(index for index, step in enumerate(steps) if step.screenshot)
    async for index, screenshot in replay(tab, steps[: last + 1], deaf_from=deaf_from):
        recorded = steps[index].screenshot
        if recorded and differ(recorded.picture, screenshot.picture):
            return index, screenshot
    return None


def is_blank(steps: Sequence[RecordedStep]) -> bool:
    """Whether nothing was ever shown, or a title screen gave way to nothing.

    A flat colour that changes into another is a picture.
    """
    start = next((index for index, step in enumerate(steps) if step.has_input), 0)
    title = [step.screenshot for step in steps[:start] if step.screenshot][-1:]
    screenshots = [screenshot for screenshot in title if screenshot.flat]
    screenshots += [step.screenshot for step in steps[start:] if step.screenshot]
    return all(
        screenshot.flat and not differ(screenshot.picture, screenshots[0].picture)
        for screenshot in screenshots
    )
