"""Records a run of a game, and plays it again with the input kept from the game."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, field

from PySide6.QtGui import QImage

from studio.runtimes.web.driver.input import Point
from studio.runtimes.web.driver.tab import Screenshot, Tab

LONG_FRAME_MS = 200


@dataclass
class RecordedStep:
    keys: tuple[str, ...] = ()
    click: Point | None = None
    held: Sequence[float] = ()
    """The length of each frame while the input is held, and below, after it is let go."""
    after: Sequence[float] = ()
    screenshot: Screenshot | None = None
    starts: bool = False
    """The input is of the kind that only gets past a title screen."""

    @property
    def has_input(self) -> bool:
        return bool(self.keys or self.click)


@dataclass
class PlayRecorder:
    tab: Tab
    steps: list[RecordedStep] = field(default_factory=list)
    screenshots: list[QImage] = field(default_factory=list)

    async def act(
        self, seconds: float, *keys: str, click: Point | None = None, starts: bool = False
    ) -> None:
        """Holds the input, lets go, and gives the game one frame to notice that."""
        step = RecordedStep(tuple(dict.fromkeys(keys)), click, starts=starts)
        self.steps.append(step)
        step.held = await self.tab.play(seconds, self.tab.input.press(step.keys, click))
        if step.has_input:
            step.after = await self.tab.play(0, self.tab.input.let_go())

    async def skip(self, seconds: float) -> None:
        """Lets the game's time pass faster than real time, in long frames."""
        step = RecordedStep(held=[LONG_FRAME_MS] * round(seconds * 1000 / LONG_FRAME_MS))
        self.steps.append(step)
        await self.tab.replay(step.held, 0, paced=False)

    async def look(self, *, keep: bool = False) -> Screenshot:
        """Marks a moment at which runs are compared. A kept one is also a screenshot."""
        screenshot = await self.tab.look()
        self.steps.append(RecordedStep(screenshot=screenshot))
        if keep:
            self.screenshots.append(screenshot.picture)
        return screenshot


async def replay(
    tab: Tab, steps: Sequence[RecordedStep], *, deaf_from: int, paced: bool
) -> AsyncIterator[tuple[int, Screenshot]]:
    """Yields each recorded moment's place in `steps`, and what `tab` shows then."""
    for index, step in enumerate(steps):
        if index == deaf_from:
            await tab.ignore_input()
        if step.screenshot:
            yield index, await tab.look()
            continue
        await tab.replay(step.held, tab.input.press(step.keys, step.click), paced=paced)
        if step.has_input:
            await tab.replay(step.after, tab.input.let_go(), paced=paced)
