"""Judges a recorded run: whether its input changed anything, and whether it showed anything."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import closing

from studio.runtimes.web.driver.pictures import differ
from studio.runtimes.web.driver.tab import Crashed, Frozen, Screenshot, Tab
from studio.runtimes.web.playtest.browser.recording import RecordedStep, replay

COMPARING_SECONDS = 75  # Enough to replay the longest script twice.


async def responds_to_input(
    steps: Sequence[RecordedStep], open_tab: Callable[[], Tab]
) -> bool | None:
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
    except (Frozen, Crashed, TimeoutError):
        pass
    return None


async def _compare(
    steps: Sequence[RecordedStep], deaf_from: int, open_tab: Callable[[], Tab]
) -> bool | None:
    """Tell whether the input from `deaf_from` on changed a picture, or return None if unsure.

    A difference counts only if two runs without the input agree with each other at that moment.

    One of them is hurried and one is not, so whatever follows real time makes them disagree.
    """
    with closing(open_tab()) as tab:
        found = await _first_difference(tab, steps, deaf_from)
    if found is None:
        return False
    index, hurried = found
    if index < deaf_from:
        return None
    with closing(open_tab()) as tab:
        moments = replay(tab, steps[: index + 1], deaf_from=deaf_from, paced=True)
        paced = [screenshot async for _, screenshot in moments][-1]
    return None if differ(hurried.picture, paced.picture) else True


async def _first_difference(
    tab: Tab, steps: Sequence[RecordedStep], deaf_from: int
) -> tuple[int, Screenshot] | None:
    last = max(index for index, step in enumerate(steps) if step.screenshot)
    async for index, screenshot in replay(tab, steps[: last + 1], deaf_from=deaf_from, paced=False):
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
