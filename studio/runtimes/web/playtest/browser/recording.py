"""Records a run of a game, so that it can be played again with the input kept from the game."""

import math
import time
from dataclasses import dataclass
from typing import Any

import msgspec
from PySide6.QtGui import QImage

from studio.runtimes.playing.view import Control, Point, View
from studio.runtimes.web.driver.process_usage import usage_of
from studio.runtimes.web.driver.tab import FRAMES_A_SECOND, Screenshot, Tab

TAP = 0.05
FRAME_MS = 1000 / FRAMES_A_SECOND
LONGEST_FRAME_MS = 100
SLOW_PICTURE_SECONDS = 0.25


@dataclass
class RecordedStep:
    """An order, or else a moment at which runs are compared."""

    seconds: float
    """The game's time when it began."""
    order: str = ""
    given: tuple[object, ...] = ()
    has_input: bool = False
    screenshot: Screenshot | None = None
    view: View | None = None


async def survey(tab: Tab, *, with_text: bool, with_controls: bool = False) -> View:
    return msgspec.convert(await tab.order("survey", with_text, with_controls), View)


class PlayRecorder:
    """Plays a tab. A slow game gets fewer and longer frames, as it would on a slow computer."""

    def __init__(self, tab: Tab, *, haste: float = 3) -> None:
        """`haste` is how much faster than real time the game is to run, at the least."""
        self.tab = tab
        self.steps: list[RecordedStep] = []
        self.screenshots: list[QImage] = []
        self.seconds = 0.0
        self.has_long_frames = False
        self._haste = haste
        self._frame_costs: list[float] = []
        self._picture_costs: list[float] = []
        self._view: View | None = None
        self._pausing_keys: set[str] = set()

    @property
    def picture_seconds(self) -> float:
        """The real time that a picture takes, without the moments in which the machine was busy."""
        return min(self._picture_costs[-3:], default=0)

    @property
    def paints_slowly(self) -> bool:
        return self.picture_seconds > SLOW_PICTURE_SECONDS

    async def do(self, order: str, *given: object, has_input: bool = True) -> Any:
        self.steps.append(RecordedStep(self.seconds, order, given, has_input))
        return await self.tab.order(order, *given)

    async def hold(self, seconds: float, *keys: str) -> None:
        """Hold any keys, let go, and give the game one frame to notice that."""
        ms = min(self._haste * min(self._frame_costs[-2:], default=0), LONGEST_FRAME_MS)
        count = max(1, round(seconds * FRAMES_A_SECOND))
        if ms > 1.5 * FRAME_MS and count > 1:
            count, self.has_long_frames = math.ceil(1000 * seconds / ms), True
            ms = 1000 * seconds / count
        else:
            ms = FRAME_MS
        self._frame_costs.append(await self.do("hold", keys, count, ms, has_input=bool(keys)))
        self.seconds += count * ms / 1000

    async def press(self, seconds: float, *keys: str) -> View:
        """Hold keys and read the screen. Scrolling is undone, and so is a pause."""
        before, keys = self._view, tuple(key for key in keys if key not in self._pausing_keys)
        await self.hold(seconds, *keys)
        if before and before.scroll is not None:
            await self.do("rest", before.scroll, has_input=False)
        view = await self.read()
        if view.is_paused and before and not before.is_paused:
            self._pausing_keys |= (pausing := {"Space", "Enter"}.intersection(keys))
            await self.hold(1)  # A game may ignore keys while its pause screen fades in.
            await self.hold(TAP, *pausing)
            await self.hold(0.5)
            view = await self.read()
        return view

    async def click(self, target: Point | Control) -> None:
        if place := await self.place_of(target):
            await self.do("move", place)
            await self.hold(TAP, "MouseLeft")
            await self.do("rest", None, has_input=False)

    async def place_of(self, target: Point | Control) -> Point | None:
        """Scroll to a control if need be. None if it has gone."""
        if not isinstance(target, Control):
            return target
        if target.index is None:
            return target.at
        place = await self.do("reveal", target.index, has_input=False)
        return (place[0], place[1]) if place else None

    async def read(self, *, with_controls: bool = False) -> View:
        has_phase = self._view and self._view.screen_name and self._view.phase
        with_text = with_controls or not has_phase
        view = await survey(self.tab, with_text=with_text, with_controls=with_controls)
        self.steps.append(RecordedStep(self.seconds, view=view))
        self._view = view
        return view

    async def look(self, *, keep: bool = False) -> Screenshot:
        """Take a picture. One that is kept goes into the report."""
        began, worked = time.monotonic(), self._processor_seconds()
        screenshot = await self.tab.look()
        # On a busy machine the clock says too much, and with many cores the processor's time does.
        cost = min(time.monotonic() - began, self._processor_seconds() - worked)
        self._picture_costs.append(max(cost, 0))
        self.steps.append(RecordedStep(self.seconds, screenshot=screenshot))
        if keep:
            self.screenshots.append(screenshot.picture)
        return screenshot

    def _processor_seconds(self) -> float:
        """Add up the work of the page and of this process, in which WebGL is drawn."""
        page = usage_of(self.tab.view.page().renderProcessPid())
        return time.process_time() + (page.seconds if page else 0)
