"""Carries a rewind through: a journal is written first, and removed when the game matches it."""

import contextlib

import msgspec

from studio.base.errors import StudioError
from studio.base.paths import REWIND_JOURNAL
from studio.base.text import whole_text
from studio.files.folder import Folder, entered
from studio.games.checkpoints.exclusions import DRAFT_PREFIX
from studio.games.checkpoints.rewind.restore import OWNER_ACCESS, Restoration
from studio.games.checkpoints.storage.log import MAX_NAMED, RewindRecord
from studio.games.checkpoints.storage.objects import Objects
from studio.games.checkpoints.storage.store import Store
from studio.games.checkpoints.storage.store_folder import replace_file
from studio.games.checkpoints.storage.trees import (
    Snapshot,
    differences,
    is_within,
    objects_of,
    parents,
    read_files,
    read_omitted,
    write_files,
)
from studio.games.checkpoints.wording import NO_ROOM, some_paths


class Journal(msgspec.Struct, frozen=True):
    """All that is needed to finish a rewind that was cut off."""

    undo: str
    target: str
    before: Snapshot
    goal: str
    game_mode: int
    missed: tuple[str, ...] = ()
    """What the target holds and the goal lacks, as something unsaved is in its way."""

    @property
    def draft(self) -> str:
        return DRAFT_PREFIX + self.undo


def begin(store: Store, game: Folder, journal: Journal) -> None:
    """Write the journal, and carry the rewind out."""
    objects = store.objects
    # A damaged store must show now, while the game is still whole.
    for _, entry in differences(objects, journal.before.tree, journal.goal):
        for piece in entry.objects if entry else ():
            objects.get(piece)
    objects.keep(objects_of(objects, [Snapshot(journal.goal, "")]))
    objects.commit()
    replace_file(store.path / REWIND_JOURNAL, msgspec.json.encode(journal))
    _finish(store, game, journal, is_resumed=False)


def resume(store: Store, game: Folder) -> None:
    """Finish the rewind whose journal is in the store."""
    journal = msgspec.json.decode((store.path / REWIND_JOURNAL).read_bytes(), type=Journal)
    if isinstance(last := store.log.last(), RewindRecord) and last.undo == journal.undo:
        (store.path / REWIND_JOURNAL).unlink()
        return
    # The creator may have moved or copied the folder that held the half-written file.
    for path in read_omitted(store.objects, store.scan(game).snapshot):
        above, _, name = path.rpartition("/")
        if name == journal.draft:
            with contextlib.suppress(OSError), entered(store.game.folder, above) as place:
                place.remove(name)
    _finish(store, game, journal, is_resumed=True)


def _finish(store: Store, game: Folder, journal: Journal, *, is_resumed: bool) -> None:
    objects = store.objects
    try:
        done = _restore(objects, game, journal)
        # After a cut, what differs is the creator's work on a game that was already rewound.
        missed = [*journal.missed, *done.refused, *(() if is_resumed else done.overtaken)]
        reached = Snapshot(_reached(objects, journal, set(done.refused)), journal.before.omitted)
        objects.keep(objects_of(objects, [reached]))
        shown = tuple(map(whole_text, missed[:MAX_NAMED]))
        store.log.add(RewindRecord(journal.undo, journal.target, reached, shown))
        objects.commit()
    except OSError as error:
        why = "the disk is full" if error.errno in NO_ROOM else error.strerror or error
        raise StudioError(
            f"The rewind stopped partway: {why}. Nothing is lost.",
            "Check that the disk is writable and has room; the next checkpoint finishes it.",
            code="rewind_unfinished",
        ) from error
    (store.path / REWIND_JOURNAL).unlink()
    if missed:
        raise StudioError(
            f"The rewind could not restore {some_paths(missed)}. The rest of the game went back.",
            "Move what is there out of the way, let the rewind delete it, or check its "
            f"permissions, and rewind again. To undo this rewind, rewind to {journal.undo}.",
            code="rewind_incomplete",
        )


def _restore(objects: Objects, game: Folder, journal: Journal) -> Restoration:
    """Change the game, in two passes if the first ran out of room before its last removal."""
    mode = journal.game_mode if game.mode() == journal.game_mode | OWNER_ACCESS else game.mode()
    for _ in range(2):
        done = Restoration(objects, journal.draft)
        done.folder(game, journal.before.tree, journal.goal, mode)
        if done.no_room is None:
            return done
        no_room = done.no_room
    raise no_room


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
