"""Carries a rewind through: a journal is written first, and removed when the game matches it."""

import contextlib
from pathlib import Path

import msgspec

from studio.base.errors import StudioError
from studio.base.paths import REWIND_JOURNAL
from studio.files.folder import Folder
from studio.games.checkpoints.exclusions import DRAFT_PREFIX, IsGenerated
from studio.games.checkpoints.log import Log, RewindRecord
from studio.games.checkpoints.objects import Objects
from studio.games.checkpoints.restore import OWNER_ACCESS, Restoration
from studio.games.checkpoints.scan import scan
from studio.games.checkpoints.store_folder import replace_file
from studio.games.checkpoints.trees import (
    Snapshot,
    differences,
    is_within,
    parents,
    read_files,
    read_omitted,
    write_files,
)
from studio.games.checkpoints.wording import some_paths


class Journal(msgspec.Struct, frozen=True):
    """All that is needed to finish a rewind that was cut off."""

    undo: str
    target: str
    before: Snapshot
    goal: str
    game_mode: int

    @property
    def draft(self) -> str:
        return DRAFT_PREFIX + self.undo


def begin(store: Path, objects: Objects, log: Log, game: Folder, journal: Journal) -> None:
    """Write the journal, and carry the rewind out."""
    # A damaged store must show now, while the game is still whole.
    for _, entry in differences(objects, journal.before.tree, journal.goal):
        for piece in entry.objects if entry else ():
            objects.get(piece)
    objects.flush()
    replace_file(store / REWIND_JOURNAL, msgspec.json.encode(journal))
    _finish(store, objects, log, game, journal)


def resume(
    store: Path, objects: Objects, log: Log, game: Folder, is_generated: IsGenerated
) -> None:
    """Finish the rewind whose journal is in the store."""
    journal = msgspec.json.decode((store / REWIND_JOURNAL).read_bytes(), type=Journal)
    if any(isinstance(each, RewindRecord) and each.undo == journal.undo for each in log.records()):
        (store / REWIND_JOURNAL).unlink()
        return
    # The creator may have moved or copied the folder that held the half-written file.
    for path in read_omitted(objects, scan(store, objects, game, is_generated).snapshot):
        *folders, name = path.split("/")
        if name == journal.draft:
            with contextlib.suppress(OSError), contextlib.ExitStack() as stack:
                place = game
                for folder in folders:
                    place = stack.enter_context(place.enter(folder))
                place.remove(name)
    _finish(store, objects, log, game, journal)


def _finish(store: Path, objects: Objects, log: Log, game: Folder, journal: Journal) -> None:
    restoration = Restoration(objects, journal.draft)
    mode = journal.game_mode if game.mode() == journal.game_mode | OWNER_ACCESS else game.mode()
    try:
        restoration.folder(game, journal.before.tree, journal.goal, mode)
        reached = _reached(objects, journal, set(restoration.refused))
        objects.flush()
        log.add(
            RewindRecord(journal.undo, journal.target, Snapshot(reached, journal.before.omitted))
        )
    except OSError as error:
        raise StudioError(
            f"The rewind stopped partway: {error.strerror or error}. Nothing is lost.",
            "Check that the disk is writable and has room; the next checkpoint finishes it.",
            code="rewind_unfinished",
        ) from error
    (store / REWIND_JOURNAL).unlink()
    if restoration.refused:
        raise StudioError(
            f"The game was rewound, but {some_paths(restoration.refused)} could not be changed.",
            f"Check the permissions and rewind again, or rewind to {journal.undo} to undo it.",
            code="rewind_incomplete",
        )


def _reached(objects: Objects, journal: Journal, refused: set[str]) -> str:
    """Return the tree that the game now has: the goal, except for the paths that were refused."""
    if not refused:
        return journal.goal
    before, goal = read_files(objects, journal.before.tree), read_files(objects, journal.goal)
    files = {path: entry for path, entry in before.items() if is_within(path, refused)}
    files |= {path: entry for path, entry in goal.items() if not is_within(path, refused)}
    for path in refused:
        files |= {up: before[up] for up in parents(path) if up in before and up not in files}
    return write_files(objects, files)
