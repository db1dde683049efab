"""A whole play-test: a run that is played and recorded, its replay, the scenes and a phone."""

import asyncio
import contextlib
import time

from studio.base.records.play import Screen
from studio.runtimes.playing import choices
from studio.runtimes.playing.view import Point
from studio.runtimes.web.driver.pictures import as_png
from studio.runtimes.web.driver.tab import Crashed, Frozen, StepFailed, Tab, TabSettings
from studio.runtimes.web.player.protocol import Findings, PlaytestOrder
from studio.runtimes.web.playtest.browser import autoplay, judge
from studio.runtimes.web.playtest.browser.endings import FELL_OUT_OF_SIGHT
from studio.runtimes.web.playtest.browser.entering import Entry, MenuNavigator, is_playing
from studio.runtimes.web.playtest.browser.layout import Layout, measure_layout
from studio.runtimes.web.playtest.browser.notes import Notes
from studio.runtimes.web.playtest.browser.phone import try_phone
from studio.runtimes.web.playtest.browser.recording import PlayRecorder
from studio.runtimes.web.playtest.browser.scenes import visit_scenes
from studio.runtimes.web.preview.server import PreviewServer

RATE_FRAMES, RATE_MS = 8, 150  # The frame rate is measured until either is reached.
MAX_FPS = 60
MAX_RUNS = 3
RETRY_SECONDS = 30  # Of real time, after which no other way in is tried.
COMPARING_SECONDS = 60


async def run_playtest(server: PreviewServer, order: PlaytestOrder) -> Findings:
    return await _Playtest(server, order).run()


class _Playtest:
    def __init__(self, server: PreviewServer, order: PlaytestOrder) -> None:
        self._server, self._moves, self._screen = server, order.moves, Screen(*order.size)
        self._notes = Notes()
        self._fps = 0.0
        self._is_slow = False
        self._layout: Layout | None = None
        self._dead_ends: list[Point] = []
        self._max_tries: int | None = None

    async def run(self) -> Findings:
        notes, give_up = self._notes, time.monotonic() + RETRY_SECONDS
        for runs_left in reversed(range(MAX_RUNS)):
            run, entry = await self._play(may_stop=runs_left > 0 and self._max_tries is None)
            responds = reached = None
            if entry is None:
                break
            if entry.met_ending and runs_left and self._max_tries is None:
                self._max_tries = entry.tries  # It is over so soon that play must begin at once.
                continue
            responds, reached = await self._judge(run, entry)
            if responds is not False or reached or notes.errors.items or not entry.guesses:
                break
            if time.monotonic() > give_up:
                break
            self._dead_ends.append(entry.guesses[-1])
        blank = entry is not None and judge.is_blank(run.steps)
        # An upload is tried only for what its hosting breaks, and a slow game loads slowly too.
        is_spared = self._server.source.hosted or self._is_slow
        if self._layout and not (blank or notes.frozen or is_spared):
            await try_phone(self._server, self._layout, notes)
        return Findings(
            blank=blank,
            frozen=notes.frozen,
            responds_to_input=responds,
            fps=self._fps,
            errors=notes.errors.items,
            logged=notes.logged.items,
            missing=notes.missing.items,
            blocked=notes.blocked.items,
            pictures=tuple(map(as_png, run.screenshots)),
            reached_play=reached,
            scenes=tuple(notes.scenes),
            warnings=notes.warnings.items,
            scene_pictures=tuple(map(as_png, notes.scene_pictures)),
            phone_picture=None if notes.phone_picture is None else as_png(notes.phone_picture),
        )

    async def _play(self, *, may_stop: bool) -> tuple[PlayRecorder, Entry | None]:
        """Play in a new tab. There is no entry if the game froze or crashed."""
        notes, whole = self._notes, None
        with contextlib.closing(Tab(self._server, TabSettings(canceled=()))) as tab:
            run = PlayRecorder(tab, haste=1) if self._moves else PlayRecorder(tab)
            async with notes.watching(tab):
                await tab.load(self._screen)
                if self._moves:
                    entry = Entry(play_at=await autoplay.follow(run, self._moves))
                else:
                    entry = await MenuNavigator(run, self._dead_ends, self._max_tries).enter()
                    if entry.met_ending and may_stop:
                        return run, entry
                    self._layout = await measure_layout(tab)
                    await autoplay.play(run)
                    self._is_slow = run.paints_slowly
                    if self._is_slow:
                        await autoplay.wait_then_steer(run)
                self._fps, whole = await _measure_rate(run), entry
            notes.note_state_problems(step.view for step in run.steps if step.view)
            if notes.frozen:
                run.screenshots.append(tab.grab())
            if whole is None:
                self._layout = None
            elif not (self._moves or notes.scenes):
                await visit_scenes(tab, notes)
        return run, whole

    async def _judge(self, run: PlayRecorder, entry: Entry) -> tuple[bool | None, bool | None]:
        """Tell whether the game responds to input, and whether play was reached."""
        if not any(step.has_input for step in run.steps):
            return None, None
        views = [step.view for step in run.steps[entry.entered_at :] if step.view]
        says_so = any(map(is_playing, views))
        if self._is_slow and says_so and judge.answered_last_input(run.steps):
            return True, True
        responds, ending = await self._compare(run, entry.play_at)
        if self._moves:
            return responds, None
        if responds is False and entry.saw_fall and judge.has_stopped(run.steps):
            ending = ending or FELL_OUT_OF_SIGHT
        if ending and not run.has_long_frames:
            self._notes.warn("ends_by_itself", ending)
        if says_so:
            return responds, True
        if views and all(view.phase == "menu" for view in views):
            return None if responds else responds, False
        if responds:
            titles = [choices.asks_to_start(view) for view in views if view.controls]
            return (None, None) if titles and all(titles) else (True, True)
        if entry.chose_at and (await self._compare(run, entry.chose_at)).responds:
            return True, True if entry.story_choices > 1 else None
        return responds, False if responds is False and not entry.screens and not ending else None

    async def _compare(self, run: PlayRecorder, start: int) -> judge.Comparison:
        settings = TabSettings(canceled=run.tab.canceled)
        with (
            contextlib.suppress(Frozen, Crashed, StepFailed, TimeoutError),
            contextlib.closing(Tab(self._server, settings)) as tab,
        ):
            async with asyncio.timeout(COMPARING_SECONDS):
                await tab.load(self._screen)
                return await judge.compare_without_input(tab, run.steps, start)
        return judge.Comparison(None)


async def _measure_rate(run: PlayRecorder) -> float:
    if run.paints_slowly:
        return 1 / run.picture_seconds
    frames, ms = await run.tab.order("measureRate", RATE_FRAMES, RATE_MS)
    return float(min(1000 * frames / max(ms, 1), MAX_FPS))
