"""Plays a game in a sandboxed browser and reports on it. This side imports no Qt."""

import asyncio
import os
from collections.abc import Sequence
from pathlib import Path

from studio.base.errors import StudioError
from studio.base.playtest import Move, Report
from studio.preview.files import find_page
from studio.preview.playtest.moves import check_moves
from studio.preview.playtest.process import run_player
from studio.preview.playtest.protocol import Job
from studio.preview.playtest.reporting import make_report
from studio.preview.playtest.words import describe
from studio.sandbox import ProcessSandbox

__all__ = ["describe", "playtest"]


async def playtest(
    sandbox: ProcessSandbox, folder: Path, pictures: Path, moves: Sequence[Move] = ()
) -> Report:
    """Plays the game in `folder`: by itself, or with exactly `moves`. Canceling ends the browser.

    The screenshots go into `pictures`, and replace those of an earlier play-test there.

    Raises StudioError with the code `bad_moves`, `no_page` or `playtest_failed`.
    """
    check_moves(moves)
    if await asyncio.to_thread(find_page, folder) is None:
        raise StudioError(
            "The game has no page to play.",
            "Put an index.html at the top of its folder.",
            code="no_page",
        )
    answer = await run_player(sandbox, Path(os.path.realpath(folder)), Job(tuple(moves)))
    return await asyncio.to_thread(make_report, answer, pictures)
