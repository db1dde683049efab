"""Records the games that a command of `studio exec` can change. Its changes are the creator's."""

import contextlib
import os
from collections.abc import AsyncIterator, Iterable, Sequence
from pathlib import Path

from studio.games.access.step_recorder import StepRecorder
from studio.games.library import Game
from studio.runtimes.detect import checkpoints_of


@contextlib.asynccontextmanager
async def recorded(games: Iterable[Game], writable: Sequence[str | Path]) -> AsyncIterator[None]:
    """Keep a step open in each game that a root opens."""
    roots = [Path(os.path.realpath(os.path.expanduser(each))) for each in writable]
    async with contextlib.AsyncExitStack() as steps:
        for game in games:
            if game.folder.is_dir() and any(_overlap(game.folder, each) for each in roots):
                await steps.enter_async_context(StepRecorder(checkpoints_of(game)).for_run())
        yield


def _overlap(one: Path, other: Path) -> bool:
    return one.is_relative_to(other) or other.is_relative_to(one)
