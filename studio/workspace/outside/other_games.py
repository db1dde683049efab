"""Saves the games that a run can change because a path was opened to it by name."""

import contextlib
import os
from collections.abc import AsyncIterator, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from studio.base.paths import CHECKPOINT_LOG, real_path
from studio.games.library import Game
from studio.sandbox.host.locations import locations

if TYPE_CHECKING:
    from studio.games.checkpoints import LeftOut


@contextlib.asynccontextmanager
async def saved_meanwhile(
    games: Iterable[Game], writable: Iterable[str | os.PathLike[str]], *, by_agent: bool
) -> AsyncIterator[dict[Path, Sequence["LeftOut"]]]:
    """Keep a step open in each game that overlaps these paths. Raises StudioError.

    Yields each such game's folder, with what cannot be saved where the paths reach.
    A folder with no checkpoints is left alone: it may be no game at all, and of any size.
    """
    places, left_out = [real_path(each) for each in writable], dict[Path, Sequence["LeftOut"]]()
    async with contextlib.AsyncExitStack() as steps:
        for game in games:
            if overlaps(game.folder, places) and has_checkpoints(game) and game.folder.is_dir():
                from studio.games.access.step_recorder import StepRecorder
                from studio.runtimes.detect import checkpoints_of

                recorder = StepRecorder(checkpoints_of(game))
                step = recorder.step() if by_agent else recorder.creators_step()
                steps.push_async_callback(step.end)
                await step.begin()
                left_out[game.folder] = [
                    each for each in step.left_out if overlaps(game.folder / each.path, places)
                ]
        yield left_out


def overlaps(path: Path, places: Iterable[Path]) -> bool:
    return any(path.is_relative_to(place) or place.is_relative_to(path) for place in places)


def has_checkpoints(game: Game) -> bool:
    return Path(locations().data, "checkpoints", game.id, CHECKPOINT_LOG).exists()
