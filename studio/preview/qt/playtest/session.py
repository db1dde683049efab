"""A whole play-test: one run with input, and up to two without it to compare with."""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

from studio.base.playtest import Move
from studio.preview.playtest.protocol import Findings
from studio.preview.qt.environment import fence_proxy
from studio.preview.qt.playtest import player
from studio.preview.qt.playtest.pictures import as_png, differ
from studio.preview.qt.playtest.tab import Crashed, Frozen, Sight, Tab
from studio.preview.qt.playtest.tape import Recorder, Step, replay
from studio.preview.server import PreviewServer

COMPARING_SECONDS = 75  # Enough to replay the longest script twice.

_CRASH = "The page crashed: its process ended with status {}. It may have run out of memory."


async def examine(folder: Path, moves: Sequence[Move]) -> Findings:
    server = await PreviewServer.start(folder, "0")
    fence_proxy().admit(server)
    settings: dict[str, object] = {"epoch": int(time.time()) * 1000, "deaf": False, "canceled": []}
    tab = Tab(server, settings)
    run, frozen, responds, blank = Recorder(tab), False, None, False
    try:
        await (player.follow(run, moves) if moves else player.explore(run))
    except Frozen:
        frozen = True
        run.screenshots.append(Sight(tab.grab(), flat=False))
    except Crashed as crash:
        tab.notes.note_error(_CRASH.format(crash), "", 0)
    else:
        tab.close()
        deaf = {**settings, "deaf": True, "canceled": tab.canceled}
        responds = await _responds(run.steps, lambda: Tab(server, deaf))
        blank = _is_blank(run.steps, responds)
    return Findings(
        blank=blank,
        frozen=frozen,
        responds_to_input=responds,
        fps=min(tab.frames_drawn / tab.seconds_drawing, 1000) if tab.seconds_drawing else 0,
        errors=tab.notes.errors.items,
        logged=tab.notes.logged.items,
        missing=tab.notes.missing.items,
        blocked=tab.notes.blocked.items,
        pictures=tuple(as_png(sight.picture) for sight in run.screenshots),
    )


async def _responds(steps: Sequence[Step], open_deaf: Callable[[], Tab]) -> bool | None:
    """A difference counts only if two runs without input agree with each other at that moment.

    One of them is hurried and one is not, so what follows real time makes them disagree.
    """
    if not any(step.has_input for step in steps):
        return None
    try:
        async with asyncio.timeout(COMPARING_SECONDS):
            with closing(open_deaf()) as tab:
                found = await _first_difference(tab, steps)
            if found is None:
                return False
            index, hurried = found
            if not any(step.has_input for step in steps[:index]):
                return None
            with closing(open_deaf()) as tab:
                sights = [sight async for _, sight in replay(tab, steps[: index + 1], paced=True)]
    except (Frozen, Crashed, TimeoutError):
        return None
    return None if differ(hurried.picture, sights[-1].picture) else True


async def _first_difference(tab: Tab, steps: Sequence[Step]) -> tuple[int, Sight] | None:
    async for index, sight in replay(tab, steps, paced=False):
        recorded = steps[index].sight
        if recorded and differ(recorded.picture, sight.picture):
            return index, sight
    return None


def _is_blank(steps: Sequence[Step], responds: bool | None) -> bool:
    """Nothing was ever shown, or a title screen gave way to nothing.

    A flat colour that keeps changing is a picture.
    """
    start = next((index for index, step in enumerate(steps) if step.has_input), 0)
    title = [step.sight for step in steps[:start] if step.sight][-1:]
    later = [step.sight for step in steps[start:] if step.sight]
    if not all(sight.flat and not differ(sight.picture, later[0].picture) for sight in later):
        return False
    if title and title[0].flat:
        return not differ(title[0].picture, later[0].picture)
    return not title or responds is True
