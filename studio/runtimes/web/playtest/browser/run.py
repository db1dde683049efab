"""A whole play-test: one run that is played and recorded, and the judgement of it."""

import contextlib
from collections.abc import AsyncIterator

from studio.base.play import Screen
from studio.runtimes.web.driver.pictures import as_png
from studio.runtimes.web.driver.tab import Crashed, Frozen, Tab, TabSettings
from studio.runtimes.web.player.protocol import Findings, PlaytestOrder
from studio.runtimes.web.playtest.browser import autoplay
from studio.runtimes.web.playtest.browser.judge import is_blank, responds_to_input
from studio.runtimes.web.playtest.browser.recording import PlayRecorder
from studio.runtimes.web.preview.server import PreviewServer

RATE_FRAMES, RATE_MS = 15, 300  # The frame rate is measured until either is reached.
MAX_FPS = 60


async def run_playtest(server: PreviewServer, order: PlaytestOrder) -> Findings:
    screen = Screen(*order.size)

    @contextlib.asynccontextmanager
    async def open_again() -> AsyncIterator[Tab]:
        with contextlib.closing(Tab(server, TabSettings(canceled=tab.canceled))) as again:
            await again.load(screen)
            yield again

    frozen, is_whole, fps = False, False, 0.0
    with contextlib.closing(Tab(server, TabSettings(canceled=()))) as tab:
        run = PlayRecorder(tab)
        try:
            await tab.load(screen)
            await (autoplay.follow(run, order.moves) if order.moves else autoplay.explore(run))
            frames, ms = await tab.order("measureRate", RATE_FRAMES, RATE_MS)
            fps, is_whole = min(1000 * frames / max(ms, 1), MAX_FPS), True
        except Frozen:
            frozen = True
            run.screenshots.append(tab.grab())
        except Crashed as crash:
            tab.findings.note_error(f"The page crashed: {crash}.", "", 0)
    return Findings(
        blank=is_whole and is_blank(run.steps),
        frozen=frozen,
        responds_to_input=await responds_to_input(run.steps, open_again) if is_whole else None,
        fps=fps,
        errors=await tab.findings.errors(),
        logged=await tab.findings.logged(),
        missing=tab.findings.missing.items,
        blocked=tab.findings.blocked.items,
        pictures=tuple(map(as_png, run.screenshots)),
    )
