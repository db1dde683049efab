"""Saves the games that a command from the creator's terminal can change."""

import contextlib
import os
from collections.abc import AsyncIterator, Iterable
from pathlib import Path

from studio.base.paths import CHECKPOINT_LOG
from studio.games.library import Game
from studio.sandbox.host.locations import locations


@contextlib.asynccontextmanager
async def saved_meanwhile(
    games: Iterable[Game], writable: Iterable[str | Path], denied: Iterable[str]
) -> AsyncIterator[list[tuple[Path, str]]]:
    """Save each game that overlaps the writable paths, and record it until the block ends.

    Yields each path that is writable and cannot be saved, with the reason. Raises StudioError.
    A folder with no checkpoints is left alone: it may be no game at all, and of any size.
    """
    places, closed = list(map(_real, writable)), list(map(_real, denied))
    unsaved = []
    async with contextlib.AsyncExitStack() as steps:
        for game in games:
            if _overlaps(game.folder, places) and _has_checkpoints(game) and game.folder.is_dir():
                from studio.games.access.step_recorder import StepRecorder
                from studio.runtimes.detect import checkpoints_of

                step = StepRecorder(checkpoints_of(game)).for_run()
                left_out = await steps.enter_async_context(step)
                unsaved += [(game.folder / at.path, at.why) for at in left_out if at.is_read_only]
        yield [
            (path, why)
            for path, why in unsaved
            if _overlaps(path, places) and not any(map(path.is_relative_to, closed))
        ]


def _real(path: str | Path) -> Path:
    return Path(os.path.realpath(os.path.expanduser(path)))


def _overlaps(path: Path, places: Iterable[Path]) -> bool:
    return any(path.is_relative_to(place) or place.is_relative_to(path) for place in places)


def _has_checkpoints(game: Game) -> bool:
    return Path(locations().data, "checkpoints", game.id, CHECKPOINT_LOG).exists()
