"""Judges a recorded run: whether its input changed anything, and whether it showed anything."""

from collections.abc import Sequence
from typing import NamedTuple

from studio.runtimes.web.driver.pictures import differ
from studio.runtimes.web.driver.tab import Tab
from studio.runtimes.web.playtest.browser import endings
from studio.runtimes.web.playtest.browser.recording import RecordedStep, survey
from studio.runtimes.web.playtest.browser.shapes import changed_share

# Where two runs never look the same, input must change so much more of the screen than chance did.
_BEYOND_CHANCE, _CLEAR_SHARE = 3, 0.05
_SHARE_BEYOND_SPECKS = 0.02  # Where chance only smoothed the edges of some text differently.


class Comparison(NamedTuple):
    responds: bool | None
    ending: str = ""
    """How the game ends by itself, if it does."""


async def compare_without_input(tab: Tab, steps: Sequence[RecordedStep], start: int) -> Comparison:
    """Replay a run in a new tab, with the input from step `start` on kept from the game.

    The last picture before that step is the control. If it differs too, something follows real
    time, and only a far larger difference counts.
    """
    pictures = [index for index, step in enumerate(steps) if step.screenshot]
    control = max(index for index in pictures if index < start)
    played, idle = moments_from(steps, start), []
    is_suspect = endings.is_suspect(played)
    chance, responds = None, False
    for index, step in enumerate(steps if is_suspect else steps[: pictures[-1] + 1]):
        if index == start:
            await tab.ignore_input()
        if step.order:
            await tab.order(step.order, *step.given)
        elif step.view and is_suspect and index >= start:
            view = await survey(tab, with_text=bool(step.view.lines))
            idle.append((step.seconds - steps[start].seconds, view))
        elif step.view and index >= start and chance is None and not step.view.has_canvas:
            # A story's new page may lie outside the part that is scrolled to.
            if step.view.words and step.view.words != (await survey(tab, with_text=True)).words:
                return Comparison(True)
        elif step.screenshot and index >= control and not responds:
            both = step.screenshot.picture, (await tab.look()).picture
            if index == control:
                chance = changed_share(*both) if differ(*both) else None
            elif chance is None:
                responds = differ(*both)
            else:
                responds = is_beyond_chance(changed_share(*both), chance)
            if responds and not is_suspect:
                break
    ending = endings.describe_ending(played, idle) if is_suspect else ""
    return Comparison(responds or (False if chance is None else None), ending)


def is_beyond_chance(share: float, chance: float) -> bool:
    return share > _BEYOND_CHANCE * chance + (_CLEAR_SHARE if chance else _SHARE_BEYOND_SPECKS)


def answered_last_input(steps: Sequence[RecordedStep]) -> bool:
    """Whether the last input changed far more than the equal wait before it did."""
    first, waited, pressed = [step.screenshot.picture for step in steps if step.screenshot][-3:]
    return is_beyond_chance(changed_share(waited, pressed), changed_share(first, waited))


def has_stopped(steps: Sequence[RecordedStep]) -> bool:
    """Whether the last two pictures are the same."""
    return not differ(*[step.screenshot.picture for step in steps if step.screenshot][-2:])


def moments_from(steps: Sequence[RecordedStep], start: int) -> endings.Moments:
    return [(step.seconds - steps[start].seconds, step.view) for step in steps[start:] if step.view]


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
