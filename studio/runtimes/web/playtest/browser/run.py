"""A whole play-test: one run that is played and recorded, and the judgement of it."""

import contextlib
from collections.abc import AsyncIterator

from studio.base.play import Screen
from studio.runtimes.web.driver.pictures import as_png
from studio.runtimes.web.driver.tab import Tab, TabSettings
from studio.runtimes.web.player.protocol import Findings, PlaytestOrder
from studio.runtimes.web.playtest.browser import autoplay
from studio.runtimes.web.playtest.browser.judge import is_blank, responds_to_input
from studio.runtimes.web.playtest.browser.notes import Notes
from studio.runtimes.web.playtest.browser.phone import try_phone
from studio.runtimes.web.playtest.browser.recording import PlayRecorder
from studio.runtimes.web.playtest.browser.scenes import visit_scenes
from studio.runtimes.web.preview.server import PreviewServer

RATE_FRAMES, RATE_MS = 15, 300  # The frame rate is measured until either is reached.
MAX_FPS = 60


async def run_playtest(server: PreviewServer, order: PlaytestOrder) -> Findings:
    screen, notes = Screen(*order.size), Notes()

    @contextlib.asynccontextmanager
    async def open_again() -> AsyncIterator[Tab]:
        with contextlib.closing(Tab(server, TabSettings(canceled=tab.canceled))) as again:
            await again.load(screen)
            yield again

    is_whole, fps = False, 0.0
    with contextlib.closing(Tab(server, TabSettings(canceled=()))) as tab:
        run = PlayRecorder(tab)
        async with notes.watching(tab):
            await tab.load(screen)
            await (autoplay.follow(run, order.moves) if order.moves else autoplay.explore(run))
            frames, ms = await tab.order("measureRate", RATE_FRAMES, RATE_MS)
            fps, is_whole = min(1000 * frames / max(ms, 1), MAX_FPS), True
        if notes.frozen:
            run.screenshots.append(tab.grab())
        if is_whole and not order.moves:
            await visit_scenes(tab, notes)
    blank = is_whole and is_blank(run.steps)
    responds = await responds_to_input(run.steps, open_again) if is_whole else None
    if is_whole and not (order.moves or blank or notes.frozen):
        await try_phone(server, notes)
    return Findings(
        blank=blank,
        frozen=notes.frozen,
        responds_to_input=responds,
        fps=fps,
        errors=notes.errors.items,
        logged=notes.logged.items,
        missing=notes.missing.items,
        blocked=notes.blocked.items,
        pictures=tuple(map(as_png, run.screenshots)),
        reached_play=None if order.moves else responds,
        scenes=tuple(notes.scenes),
        warnings=notes.warnings.items,
        scene_pictures=tuple(map(as_png, notes.scene_pictures)),
        phone_picture=None if notes.phone_picture is None else as_png(notes.phone_picture),
    )
