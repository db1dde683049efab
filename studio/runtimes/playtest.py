"""Play-tests a game by way of its own scripts, whose failures are faults of the game."""

from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path

import msgspec

from studio.base.errors import StudioError
from studio.base.playtest import GameError, Move, Report
from studio.runtimes.web.dev_server.script_runner import PreviewTarget
from studio.runtimes.web.playtest import playtest
from studio.sandbox import ProcessSandbox

GAME_FAULTS = ("bad_manifest", "server_failed", "server_pageless", "build_failed")


async def playtest_when_ready(
    sandbox: ProcessSandbox,
    get_ready: Callable[[], Awaitable[PreviewTarget]],
    sites: Sequence[str],
    pictures: Path,
    moves: Sequence[Move] = (),
) -> Report:
    try:
        showing = await get_ready()
    except StudioError as error:
        if error.code not in GAME_FAULTS:
            raise
        return Report(
            ok=False,
            blank=False,
            frozen=False,
            responds_to_input=None,
            fps=0,
            errors=(GameError(error.message, "", 0),),
            missing=(),
            blocked=(),
            screenshots=(),
        )
    source = msgspec.structs.replace(showing.source, sites=tuple(sites))
    return await playtest(
        sandbox, showing.folder, pictures, moves, source=source, reach=showing.reach
    )
