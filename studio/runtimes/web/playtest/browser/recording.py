"""Records a run of a game, and plays it again with the input kept from the game."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, field

from PySide6.QtGui import QImage

from studio.runtimes.web.driver.tab import Screenshot, Tab

LONG_FRAME_MS = 200

Point = tuple[float, float]
"""Each from 0 to 1 across the screen."""


@dataclass
class RecordedStep:
    order: str = ""
    given: tuple[object, ...] = ()
    has_input: bool = False
    starts: bool = False
    """The input is of the kind that only gets past a title screen."""
    screenshot: Screenshot | None = None


@dataclass
class PlayRecorder:
    tab: Tab
    steps: list[RecordedStep] = field(default_factory=list)
    screenshots: list[QImage] = field(default_factory=list)

    async def do(self, step: RecordedStep) -> None:
        self.steps.append(step)
        await self.tab.order(step.order, *step.given)

    async def act(
        self, seconds: float, *keys: str, click: Point | None = None, starts: bool = False
    ) -> None:
        """Hold the input, let go, and give the game one frame to notice that."""
        if click:
            await self.do(RecordedStep("move", (click,), True, starts))
        if held := [*dict.fromkeys(keys), *["MouseLeft"] * bool(click)]:
            await self.do(RecordedStep("press", (held, seconds), True, starts))
        else:
            await self.do(RecordedStep("wait", (seconds,)))

    async def skip(self, seconds: float) -> None:
        """Let the game's time pass in long frames."""
        await self.do(RecordedStep("skip", (round(seconds * 1000 / LONG_FRAME_MS), LONG_FRAME_MS)))

    async def look(self, *, keep: bool = False) -> Screenshot:
        """Mark a moment at which runs are compared. A kept one is also a screenshot."""
        screenshot = await self.tab.look()
        self.steps.append(RecordedStep(screenshot=screenshot))
        if keep:
            self.screenshots.append(screenshot.picture)
        return screenshot


async def replay(
    tab: Tab, steps: Sequence[RecordedStep], *, deaf_from: int
) -> AsyncIterator[tuple[int, Screenshot]]:
    """Yield each recorded moment's place in `steps`, and what `tab` shows then."""
    for index, step in enumerate(steps):
        if index == deaf_from:
            await tab.ignore_input()
        if step.screenshot:
            yield index, await tab.look()
        else:
            await tab.order(step.order, *step.given)
