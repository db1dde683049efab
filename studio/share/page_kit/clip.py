"""Cuts a short GIF from a passing check, or from a recording of the creator's play."""

import asyncio
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from studio.base.errors import StudioError
from studio.base.records.checks import FILM_PICTURES, FILM_RATE, CheckRun
from studio.base.records.play import Step
from studio.base.records.recording import Recording
from studio.pictures.film import FittedPicture, FitToSize, MakeGif
from studio.pictures.worker import PictureWorker
from studio.workspace.checks.running import CheckRequest, checks_of, run_on_session
from studio.workspace.workspace import Workspace

SECONDS = FILM_PICTURES / FILM_RATE
SIZE = (480, 360)

_REACHING_FOR_SHARE = 1.5  # The seconds at the end of a play in which nobody plays.


class Clip(NamedTuple):
    gif: bytes
    about: str
    frames: Sequence[FittedPicture] = ()


async def clip_of_check(
    workspace: Workspace, name: str, worker: PictureWorker, folder: Path
) -> Clip:
    """Film the end of a check. With no name, take the longest of those that play and pass."""
    checks = await checks_of(workspace)
    if not checks.names:
        raise StudioError("The game has no checks to film.", code="no_check")
    wanted = [CheckRequest(checks, each) for each in checks.pick([name] if name else [])]
    results = await run_on_session(workspace, workspace.live.ready_to_play, wanted, folder)
    if not (passing := [each for each in results if each.ok]):
        which = f"The check “{results[0].title}” does not pass" if name else "No check passes"
        raise StudioError(f"{which}, so there is nothing to film.", code="no_check")
    best = max(passing, key=lambda each: (each.gave_input, each.game_seconds))
    run = CheckRun(best.name, checks.files, film_from=max(best.game_seconds - SECONDS, 0))
    session, target = await workspace.live.ready_to_play()
    [filmed] = await session.check(target, [run], folder, lambda _: None)
    if not filmed.ok:
        raise StudioError(f"The check “{best.title}” failed as it was filmed.", code="no_check")
    frames = [await _small(worker, path) for path in filmed.pictures]
    return Clip(await _gif(worker, frames), f"From the check “{best.title}”.", frames)


async def clip_of_play(
    workspace: Workspace, recording: Recording, worker: PictureWorker, folder: Path
) -> Clip:
    """Film a replay of the last seconds that the creator played."""
    if not recording.play:
        raise StudioError("Your play was too long to replay.", "Reload the game, and play again.")
    first = min(recording.seconds, SECONDS + _REACHING_FOR_SHARE)
    moments = (first - number / FILM_RATE for number in range(1, FILM_PICTURES + 1))
    frames = []
    session, target = await workspace.live.ready_to_play()
    async with session.player(target) as player:
        for before_end in (each for each in moments if each > 0):
            if failure := (await player.replay(recording, before_end, folder)).failure:
                why = workspace.access.mask(failure.message)
                raise StudioError(f"Your play could not be replayed: {why}")
            taken = (await player.step(Step("picture"), folder)).pictures[:1]
            frames += [await _small(worker, each.path) for each in taken]
    return Clip(await _gif(worker, frames), "From your own play.", frames)


async def _small(worker: PictureWorker, path: str) -> FittedPicture:
    return await worker.run(FitToSize(await asyncio.to_thread(Path(path).read_bytes), *SIZE))


async def _gif(worker: PictureWorker, frames: Sequence[FittedPicture]) -> bytes:
    pictures = [each.png for each in frames]
    if len(set(pictures)) < 2:
        raise StudioError("Nothing moved in those seconds.")
    return await worker.run(MakeGif(pictures, 100 // FILM_RATE))
