"""Tries a game on a phone, and judges whether it fits a screen."""

import contextlib
from typing import Any

from studio.base.play import SCREENS
from studio.runtimes.web.driver.tab import Tab, TabSettings
from studio.runtimes.web.playtest.browser.notes import Notes
from studio.runtimes.web.preview.server import PreviewServer

MIN_SHOWN = 0.85  # Of a canvas's width.


async def try_phone(server: PreviewServer, notes: Notes) -> None:
    with contextlib.closing(Tab(server, TabSettings())) as tab:
        async with notes.watching(tab, "on a phone"):
            await tab.load(SCREENS["phone"])
            await tab.order("click", (0.5, 0.5))
            await tab.order("wait", 0.3)
            notes.phone_picture = (await tab.look()).picture
            _judge(await tab.order("layout"), notes)


def _judge(layout: Any, notes: Notes) -> None:
    if not layout["hasViewport"]:
        notes.warn(
            "tiny_on_phone",
            'A phone shows the page at 40% of its size, as it has no <meta name="viewport">.',
        )
    elif layout["shown"] < MIN_SHOWN:
        notes.warn("off_screen", f"Only {layout['shown']:.0%} of the game fits on a phone.")
