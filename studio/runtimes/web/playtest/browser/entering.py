"""Gets past a game's splashes, titles and menus.

On each screen it tries one thing after another, the surest first, until a new screen comes. It
stops when the game says that it is being played, when input changes the screen without leaving it,
or when nothing is left to try.
"""

import time
from collections.abc import AsyncIterator, Collection
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from PySide6.QtGui import QImage

from studio.runtimes.playing import choices
from studio.runtimes.playing.view import Control, Point, View
from studio.runtimes.web.driver.pictures import differ
from studio.runtimes.web.playtest.browser.recording import TAP, PlayRecorder
from studio.runtimes.web.playtest.browser.shapes import (
    changed_share,
    is_near,
    is_upright_change,
    unlabelled_shapes,
)

MAX_SCREENS = 10
MAX_GUESSES = 8  # Clicks on one screen, on things that may not be buttons.
STORY_CHOICES = 3  # So many pages of text, each reached by a choice, are the game itself.
REAL_SECONDS = 25
SPLASH_WAITS = (1, 2, 2, 3)  # Seconds of the game's time, with a look after each.
ANSWER_SECONDS = 0.25
NEW_SCREEN_SHARE = 0.04
MIDDLE = (0.5, 0.5)
ASIDE = (0.01, 0.99)  # Where the mouse waits, so that no button lights up.

Try = Literal["start", "idle", "steer", "tap", "guess", "wait"]


class Reading(NamedTuple):
    view: View
    picture: QImage
    is_flat: bool
    step: int
    """How many steps had been recorded by then."""


@dataclass
class Entry:
    """How the way in went. Each `…_at` counts recorded steps."""

    entered_at: int = 0
    """When the last screen came."""
    play_at: int = 0
    """From when on no input is taken for a way past a title."""
    chose_at: int | None = None
    """When the first choice was made that led from one page of text to another."""
    story_choices: int = 0
    screens: int = 0
    """How many screens were left by input."""
    tries: int = 0
    """How many things had been tried when the last screen came."""
    guesses: list[Point] = field(default_factory=list)
    """The clicks that led to a new screen, though no label said that they would."""
    met_ending: bool = False
    saw_fall: bool = False
    """Whether one small thing moved up or down on the last screen, before any input."""


def is_playing(view: View) -> bool:
    return view.phase == "play" or (view.is_locked and view.phase is None)


class MenuNavigator:
    def __init__(self, run: PlayRecorder, avoid: Collection[Point], max_tries: int | None) -> None:
        """`avoid` and `max_tries` hold what an earlier run learnt: dead ends, and when to stop."""
        self._run, self._avoid, self._max_tries = run, [*avoid], max_tries
        self._entry = Entry()
        self._tries = 0
        self._drift = 0.0
        self._is_still = False
        self._effects = 0
        self._give_up = time.monotonic() + REAL_SECONDS
        self._now: Reading

    async def enter(self) -> Entry:
        entry = self._entry
        await self._run.hold(0.15)
        await self._see()
        for seconds in SPLASH_WAITS:
            if self._now.is_flat:
                await self._run.hold(seconds)
                await self._see()
        self._run.screenshots.append(self._now.picture)
        met: list[frozenset[str]] = []
        for _ in range(MAX_SCREENS):
            view = self._now.view
            entry.entered_at = entry.play_at = self._now.step
            entry.tries, entry.saw_fall = self._tries, False
            if is_playing(view) or self._tries == self._max_tries:
                break
            if view.words and met.count(view.words) > 1:
                break  # It goes round in a circle, as between a game and its restart.
            met.append(view.words)
            if entry.story_choices == STORY_CHOICES or not await self._leave_screen():
                break
        return entry

    async def _see(self) -> Reading:
        view = await self._run.read(with_controls=True)
        screenshot = await self._run.look()
        self._now = Reading(view, screenshot.picture, screenshot.flat, len(self._run.steps))
        return self._now

    async def _leave_screen(self) -> bool:
        """Try things until a new screen comes, and say whether one did."""
        entry, before = self._entry, self._now
        self._drift, self._is_still, self._effects = 0, False, 0
        async for kind, place in self._try_things():
            self._tries += 1
            await self._run.hold(ANSWER_SECONDS)
            now = await self._see()
            if now.view.phase == "ended" and before.view.phase != "ended":
                entry.met_ending = True
                if before.view.phase == "menu" or kind == "start":
                    entry.tries = self._tries
                return False
            if self._is_new_screen(before, now, by_picture=kind not in ("idle", "steer")):
                self._note_new_screen(before, kind, place)
                return True
            self._note_same_screen(before, kind)
            is_in_menu = now.view.phase == "menu" or choices.awaits_start(now.view)
            if (self._effects > 1 and not is_in_menu) or time.monotonic() > self._give_up:
                return False
            before = now
        return False

    def _note_new_screen(self, before: Reading, kind: Try, place: Point | None) -> None:
        entry = self._entry
        if kind in ("idle", "wait"):
            return
        if not entry.screens:
            self._run.screenshots[0] = before.picture  # The title, and not what loaded it.
        entry.screens += 1
        if place:
            entry.guesses.append(place)
            if not self._now.view.has_canvas:
                entry.story_choices += 1
                entry.chose_at = entry.chose_at or before.step

    def _note_same_screen(self, before: Reading, kind: Try) -> None:
        pictures = before.picture, self._now.picture
        if kind == "idle":
            self._is_still, self._drift = not differ(*pictures), changed_share(*pictures)
            self._entry.saw_fall = not self._is_still and is_upright_change(*pictures)
        elif kind in ("start", "tap"):
            self._entry.play_at, self._effects = self._now.step, 0
        elif kind != "wait" and self._is_still:
            self._effects += differ(*pictures)

    def _is_new_screen(self, before: Reading, now: Reading, *, by_picture: bool) -> bool:
        old, new = before.view, now.view
        if is_playing(new) or old.screen_name != new.screen_name:
            return True
        if old.has_canvas != new.has_canvas:
            return True
        if choices.start_buttons(new) and not choices.start_buttons(old):
            return True
        if not by_picture:
            return False
        if sum(map(len, new.words ^ old.words)) > min(20, sum(map(len, old.words)) / 2):
            return True
        if not new.has_canvas:
            return False
        return changed_share(before.picture, now.picture) > NEW_SCREEN_SHARE + 2 * self._drift

    async def _try_things(self) -> AsyncIterator[tuple[Try, Point | None]]:
        """Do one thing after another. Yield the kind of each, and the place of a guess."""
        run, view = self._run, self._now.view
        starts = choices.start_buttons(view)
        if starts or view.phase == "menu" or not view.has_canvas:
            for each in [each for each in view.controls if each.kind == "field"][:3]:
                await run.click(each)
                await run.do("type", "7" if "number" in each.label.lower() else "Sam")
        for key in choices.named_keys(view)[:2]:
            await run.press(TAP, key)
            yield "start", None
        for button in starts[:2]:
            await run.click(button)
            yield "start", None
        if view.phase == "menu":
            await run.press(TAP, "Enter")
            yield "start", None

        await run.do("move", ASIDE)
        yield "idle", None
        if self._is_still:
            await run.press(0.1, "ArrowRight", "KeyD")
            yield "steer", None
        if self._effects:  # Once may be chance, as when a splash ends.
            await run.press(0.1, "ArrowRight", "KeyD", "ArrowDown", "KeyS")
            yield "steer", None
        if view.has_canvas or not choices.other_controls(view):
            await run.press(TAP, "Space")
            yield "tap", None
            if not any(is_near(MIDDLE, each) for each in self._avoid):
                await self._click(MIDDLE)
                yield "tap", MIDDLE
            await run.press(TAP, "Enter")
            yield "tap", None

        clicked: list[Point] = [*self._avoid]
        for waited in (*SPLASH_WAITS, 0):
            for guess in self._guesses():
                is_new = not any(is_near(guess.at, each) for each in clicked)
                if is_new and len(clicked) < MAX_GUESSES + len(self._avoid):
                    clicked.append(guess.at)
                    await self._click(guess)
                    yield "guess", guess.at
                    if choices.awaits_start(self._now.view):  # It may have waited for that choice.
                        await self._click(choices.start_buttons(self._now.view)[0])
                        yield "start", None
            if waited:
                await run.hold(waited)
                yield "wait", None

    def _guesses(self) -> list[Control]:
        view = self._now.view
        shapes = unlabelled_shapes(view, self._now.picture)
        return [*choices.other_controls(view)[: MAX_GUESSES - min(len(shapes), 3)], *shapes]

    async def _click(self, target: Point | Control) -> None:
        await self._run.click(target)
        await self._run.do("move", ASIDE)
