"""Saves the folders and files, other than games, that the creator has opened to a run."""

import asyncio
import contextlib
import os
from collections.abc import AsyncIterator, Iterable, Sequence
from pathlib import Path

import platformdirs

from studio.base.errors import StudioError
from studio.games.access.restrictions import Restrictions
from studio.games.access.step_recorder import StepRecorder
from studio.games.checkpoints import LeftOut
from studio.games.library import Game
from studio.sandbox.host.cancellation import uninterrupted
from studio.sandbox.host.protection import secret_paths
from studio.workspace.outside.other_games import has_checkpoints, real_path
from studio.workspace.outside.places import LABEL, Place, note_opened


@contextlib.asynccontextmanager
async def places_saved_meanwhile(
    own: Game,
    others: Sequence[Game],
    writable: Iterable[str | os.PathLike[str]],
    restrictions: Restrictions,
) -> AsyncIterator[dict[Path, Sequence[LeftOut]]]:
    """Keep a step of the agent's open in each of these places. Raises StudioError.

    Yields folders, each with what cannot be saved in it.
    """
    left_out: dict[Path, list[LeftOut]] = {}
    async with contextlib.AsyncExitStack() as steps:
        for place in await asyncio.to_thread(_places, own, others, writable, restrictions):
            if await asyncio.to_thread(place.is_too_large):
                whole = LeftOut(place.path.name, "large_place", 0, ())
                left_out.setdefault(place.path.parent, []).append(whole)
                continue
            await asyncio.to_thread(note_opened, place, own)
            step = StepRecorder(place.checkpoints()).step()
            steps.push_async_callback(_save_steps, place)
            steps.push_async_callback(step.end)
            await step.begin()
            left_out.setdefault(place.folder, []).extend(step.left_out)
        yield dict(left_out)


def _places(
    own: Game,
    others: Sequence[Game],
    writable: Iterable[str | os.PathLike[str]],
    restrictions: Restrictions,
) -> list[Place]:
    """List what needs a store of its own. Caches can be made again, and secrets cannot change."""
    paths = set(map(real_path, writable))
    games = [own.folder, *(each.folder for each in others if has_checkpoints(each))]
    spared = {*games, *map(real_path, (*secret_paths(), platformdirs.user_cache_dir()))}
    places = []
    for path in sorted(paths):
        is_spared = any(path.is_relative_to(each) for each in spared | paths - {path})
        if not (is_spared or restrictions.hides(path) or restrictions.freezes(path)):
            inside = [each.relative_to(path) for each in spared if each.is_relative_to(path)]
            skipped = (each.as_posix() for each in (*inside, *restrictions.hidden_in(path)))
            places.append(Place(path, not path.is_dir(), frozenset(skipped)))
    return places


async def _save_steps(place: Place) -> None:
    with contextlib.suppress(StudioError):  # The step's record stays for the next checkpoint.
        await uninterrupted(asyncio.to_thread(place.checkpoints().save_steps, LABEL))
