"""Visits each scene that a game offers in `window.playpen.scenes`."""

import time

from studio.base.records.playtest import MAX_SCENE_PICTURES
from studio.runtimes.web.driver.tab import Tab
from studio.runtimes.web.playtest.browser import autoplay, endings
from studio.runtimes.web.playtest.browser.judge import moments_from
from studio.runtimes.web.playtest.browser.notes import Notes
from studio.runtimes.web.playtest.browser.recording import PlayRecorder

MAX_NAME = 100
REAL_SECONDS = 40
FADE_SECONDS = 2  # How long a scene may stay blank.


async def visit_scenes(tab: Tab, notes: Notes) -> None:
    names: list[str] = []
    async with notes.watching(tab):
        names = (await tab.order("observe"))["scenes"]
    give_up, run = time.monotonic() + REAL_SECONDS, PlayRecorder(tab)
    for name in names:
        if not tab.can_show_game or time.monotonic() > give_up:
            return
        notes.scenes.append(name[:MAX_NAME])
        async with notes.watching(tab, f"in the scene “{name[:MAX_NAME]}”"):
            await _visit(run, name, notes)
        if len(notes.scene_pictures) < min(len(notes.scenes), MAX_SCENE_PICTURES):
            notes.scene_pictures.append(run.screenshots[-1] if run.screenshots else tab.grab())
        run.screenshots.clear()
        run.steps.clear()


async def _visit(run: PlayRecorder, name: str, notes: Notes) -> None:
    shown = name[:MAX_NAME]
    played = await _play(run, name, with_keys=True)
    notes.note_state_problems(view for _, view in played)
    is_suspect = played[0][1].phase == "play" and endings.is_suspect(played)
    idle = await _play(run, name, with_keys=False) if is_suspect else []
    if not run.has_long_frames and (ending := endings.describe_ending(played, idle)):
        notes.warn("ends_by_itself", f"In the scene “{shown}”: {ending}")
    if next(step.screenshot for step in run.steps if step.screenshot).flat:
        await run.do("scene", name)
        await run.hold(FADE_SECONDS)
        if (await run.look(keep=True)).flat:
            notes.warn("blank_scene", f"The scene “{shown}” shows only a flat colour.")


async def _play(run: PlayRecorder, name: str, *, with_keys: bool) -> endings.Moments:
    """Start a scene, take its picture and play it. Keys would leave a menu, so there they wait."""
    await run.do("scene", name)
    start = len(run.steps)
    is_play = (await run.read()).phase == "play"
    if not is_play:
        await run.hold(0.5)
        await run.look(keep=with_keys)
    for number, (seconds, *keys) in enumerate(autoplay.STEERING[: None if is_play else 2]):
        # Letting go takes a frame, so the run without keys holds one that games leave alone.
        await run.hold(seconds, *(keys if with_keys else ["F9"]))
        await run.read()
        if is_play and number == 2:
            await run.look(keep=with_keys)
    if is_play and endings.has_begun_badly(moments_from(run.steps, start)):
        await autoplay.run_on(run, endings.FALL_SECONDS)
    return moments_from(run.steps, start)
