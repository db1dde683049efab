"""Tries a game on a phone: starts it by touch, and measures how it lies on the screen."""

import contextlib

from studio.base.records.play import SCREENS
from studio.runtimes.playing import choices
from studio.runtimes.web.driver.tab import Tab, TabSettings
from studio.runtimes.web.playtest.browser.entering import MIDDLE, is_playing
from studio.runtimes.web.playtest.browser.layout import Layout, judge_layout, measure_layout
from studio.runtimes.web.playtest.browser.notes import Notes
from studio.runtimes.web.playtest.browser.recording import PlayRecorder
from studio.runtimes.web.preview.server import PreviewServer

MAX_TAPS = 3


async def try_phone(server: PreviewServer, desktop: Layout, notes: Notes) -> None:
    with contextlib.closing(Tab(server, TabSettings())) as tab:
        async with notes.watching(tab, "on a phone"):
            await tab.load(SCREENS["phone"])
            run = PlayRecorder(tab)
            await run.hold(0.15)
            for _ in range(MAX_TAPS):
                if is_playing(view := await run.read(with_controls=True)):
                    break
                target = next(iter(choices.start_buttons(view)), None)
                await run.do("click", await run.place_of(target or MIDDLE) or MIDDLE)
                await run.hold(0.4)
            await run.do("drag", (0.3, 0.55), (0.7, 0.55), 0.05)
            await run.hold(0.1)
            notes.phone_picture = (await tab.look()).picture
            for warning in judge_layout(desktop, await measure_layout(tab)):
                notes.warnings.add(warning)
