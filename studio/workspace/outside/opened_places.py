"""Saves the folders and files, other than games, that the creator has opened to a run."""

import asyncio
import contextlib
import os
from collections.abc import AsyncIterator, Iterable, Sequence
from pathlib import Path

import platformdirs

from studio.base.errors import StudioError
from studio.base.paths import real_path
from studio.games.access.restrictions import Restrictions
from studio.games.access.step_recorder import StepRecorder
from studio.games.access.unsaved_paths import UnsavedPaths, UnsavedRoot
from studio.games.library import Game
from studio.sandbox.host.cancellation import uninterrupted
from studio.sandbox.host.protection import secret_paths
from studio.workspace.outside.other_games import has_checkpoints, overlaps
from studio.workspace.outside.places import LABEL, Place, note_opened, stored_places


@contextlib.asynccontextmanager
async def places_saved_meanwhile(
    own: Game,
    others: Sequence[Game],
    writable: Iterable[str | os.PathLike[str]],
    restrictions: Restrictions,
) -> AsyncIterator[list[UnsavedPaths]]:
    """Keep a step of the agent's open in each of these places, and yield what cannot be saved.

    Raises StudioError.
    """
    places, unsaved = await asyncio.to_thread(_sort_out, own, others, writable, restrictions)
    async with contextlib.AsyncExitStack() as steps:
        for place in places:
            await _save_steps(place)
            step = StepRecorder(place.checkpoints()).step()
            steps.push_async_callback(_save_steps, place)
            steps.push_async_callback(step.end)
            await step.begin()
            unsaved.append(UnsavedPaths(place.folder, step.left_out))
        yield unsaved


def _sort_out(
    own: Game,
    others: Sequence[Game],
    writable: Iterable[str | os.PathLike[str]],
    restrictions: Restrictions,
) -> tuple[list[Place], list[UnsavedPaths]]:
    """List the places to record, and the roots that cannot be saved.

    Games have their own checkpoints, caches can be made again, and secrets cannot be changed.
    """
    games = {each.folder for each in others if has_checkpoints(each)}
    spared = {own.folder, *map(real_path, (*secret_paths(), platformdirs.user_cache_dir()))}
    denies = restrictions._replace(ask_read=(), ask_write=())  # The creator may have lifted those.
    stored = {(each.path, each.is_file): each for each in stored_places()}
    places, unsaved = dict[Path, Place](), list[UnsavedPaths]()
    for path in sorted(set(map(real_path, writable))):
        is_covered = any(map(path.is_relative_to, (*spared, *games, *places)))
        if is_covered or denies.hides(path) or denies.freezes(path):
            continue
        # What a store has once held stays in it, even if that has become a game.
        earlier = stored.get((path, is_file := not path.is_dir()))
        inside = (each for each in (*spared, *(() if earlier else games)) if path in each.parents)
        skipped = frozenset(each.relative_to(path).as_posix() for each in inside)
        place = Place(path, is_file, skipped | earlier.skipped if earlier else skipped)
        if cause := place.why_unsaved():
            unsaved.append(UnsavedRoot(path, cause))
        else:
            note_opened(place, own)
            places[path] = place
    # Or an earlier store that overlaps one would take the agent's changes for the creator's.
    touched = (each for each in stored.values() if overlaps(each.path, places))
    more = [each for each in touched if each.path not in places and not each.why_unsaved()]
    return [*places.values(), *more], unsaved


async def _save_steps(place: Place) -> None:
    with contextlib.suppress(StudioError):  # The step's record stays for the next checkpoint.
        await uninterrupted(asyncio.to_thread(place.checkpoints().save_steps, LABEL))
