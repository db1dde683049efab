"""Plays a game in a browser of its own and reports on it. This side imports no Qt."""

import asyncio
from collections.abc import Mapping, Sequence
from pathlib import Path

from studio.base.errors import StudioError
from studio.base.records.playtest import Move, Report
from studio.runtimes.playing.moves import check_moves
from studio.runtimes.web.player.process import start_player
from studio.runtimes.web.player.protocol import (
    MAX_SIDE,
    MIN_SIDE,
    SIZE,
    Findings,
    Job,
    PlaytestOrder,
)
from studio.runtimes.web.playtest.report import make_report
from studio.runtimes.web.preview.source import PLAIN, PageSource
from studio.sandbox import ProcessSandbox


async def playtest(
    sandbox: ProcessSandbox | None,
    folder: Path,
    pictures: Path,
    moves: Sequence[Move] = (),
    *,
    source: PageSource = PLAIN,
    reach: Mapping[int, int] | None = None,
    size: tuple[int, int] = SIZE,
) -> Report:
    """Plays the game in `folder`: by itself, or with exactly `moves`. Canceling ends the browser.

    The screenshots go into `pictures`, and replace those of an earlier play-test there. A dev
    server that `source` names must be running in `sandbox`, and `reach` gives the host's port for
    each of its own. Only Windows, which plays outside the sandbox anyway, may give none.

    Raises StudioError with the code `bad_moves`, `bad_size`, `no_page` or `playtest_failed`.
    """
    check_moves(moves)
    if not all(MIN_SIDE <= side <= MAX_SIDE for side in size):
        raise StudioError(
            f"A game cannot be played at {size[0]} by {size[1]}.",
            f"Give each side from {MIN_SIDE} to {MAX_SIDE} pixels.",
            code="bad_size",
        )
    async with start_player(sandbox, folder, Job(source, dict(reach or {}))) as player:
        found = await player.ask(PlaytestOrder(tuple(moves), size), Findings)
    return await asyncio.to_thread(make_report, found, pictures, size)
