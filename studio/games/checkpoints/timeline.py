"""One game's checkpoints: saving, listing and going back."""

import contextlib
from collections.abc import Callable, Collection, Iterator
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple

from studio.base.errors import StudioError
from studio.base.paths import REWIND_JOURNAL, data_folder
from studio.base.text import whole_text
from studio.files.folder import Folder
from studio.games.checkpoints import rewind_journal, stat_cache, store_folder
from studio.games.checkpoints.authorship import creator_edits
from studio.games.checkpoints.diff import Change, Difference, changed_files, compare
from studio.games.checkpoints.exclusions import IsGenerated
from studio.games.checkpoints.log import LOG_NAME, Author, Checkpoint, Log, Reason, Saved
from studio.games.checkpoints.objects import Objects
from studio.games.checkpoints.pictures import Pictures
from studio.games.checkpoints.restore import OWNER_ACCESS, Restoration
from studio.games.checkpoints.rewind_plan import RewindPlan, without_case_duplicates
from studio.games.checkpoints.scan import Scan, scan
from studio.games.checkpoints.trees import read_files, write_files
from studio.games.checkpoints.wording import explained
from studio.games.library import Game

MAX_LEFT_OUT = 100  # The list is for showing. The store knows them all.


class TimelineEntry(NamedTuple):
    """A checkpoint as the Changes tab lists it, with what to compare it to."""

    checkpoint: Checkpoint
    base: str | None
    """The content that it grew from: the previous checkpoint's, or what a rewind left."""


class _Store(NamedTuple):
    game: Game
    path: Path
    objects: Objects
    log: Log
    recovered: bool
    is_generated: IsGenerated

    def scan(self, folder: Folder) -> Scan:
        return scan(self.path, self.objects, folder, self.is_generated)


class Checkpoints:
    """One game's checkpoints.

    Every call blocks, may come from any thread or process, and raises only StudioError.

    Each one first finishes a rewind that was cut off. No state is kept between calls.
    """

    def __init__(self, game: Game, is_generated: IsGenerated) -> None:
        self._game, self._is_generated = game, is_generated

    def save(self, label: str, reason: Reason, *, by: Author = "creator") -> Checkpoint:
        """Save a checkpoint. `by` says who made the changes since the previous one."""
        with self._store() as store, self._folder() as folder:
            return _save(store, folder, label, reason, by).checkpoint

    def save_if_changed(self, label: str) -> Checkpoint | None:
        """Save a checkpoint, or return None if the files are those of the latest one."""
        with self._store() as store, self._folder() as folder:
            found, earlier = store.scan(folder), store.log.saved()
            if earlier and earlier[-1].checkpoint.content == found.snapshot.tree:
                return None
            return _record(store, found, label, "manual", "creator").checkpoint

    def moments(self) -> list[TimelineEntry]:
        """List checkpoints newest first, without a turn's that add nothing to an earlier one."""
        with self._store() as store:
            if records := store.log.records():  # The preview may have caught up with it since.
                _keep_preview(store, records[-1].snapshot.tree, is_saved=True)
        moments, seen, base = [], set(), None
        for record in records:
            content = record.snapshot.tree
            if isinstance(record, Saved):
                if record.checkpoint.reason != "turn" or content != base or content not in seen:
                    moments.append(TimelineEntry(record.checkpoint, base))
                seen.add(content)
            base = content
        return moments[::-1]

    def changes(self, moment: TimelineEntry) -> list[Change]:
        with self._store() as store:
            return list(changed_files(store.objects, moment.base, moment.checkpoint.content))

    def compare(self, change: Change, mask: Callable[[str], str] = str) -> Difference:
        with self._store() as store:
            return compare(store.objects, change, mask)

    @property
    def pictures(self) -> Pictures:
        with explained():
            return Pictures(self._path())

    def places_to_watch(self) -> list[Path]:
        """List paths of which one changes with each checkpoint or picture. They may not exist."""
        pictures = self.pictures.folder
        return [pictures.parent, pictures.parent / LOG_NAME, pictures]

    def history(self) -> list[Checkpoint]:
        """List every checkpoint, oldest first."""
        with self._store() as store:
            return [saved.checkpoint for saved in store.log.saved()]

    def undos(self, id: str) -> list[str]:
        """List the checkpoint that undoes each finished rewind to `id`, oldest first."""
        with self._store() as store:
            rewinds = (each for each in store.log.records() if not isinstance(each, Saved))
            return [each.undo for each in rewinds if each.target == id]

    def find(self, id: str) -> Checkpoint:
        """Find a checkpoint by its id or a unique start of it, in any letter case."""
        with self._store() as store:
            return _find(store.log, id).checkpoint

    def changed_by_hand(self, id: str) -> list[str]:
        """List what the creator added, changed or deleted since then, and a rewind would alter.

        Paths are relative to the game, with "/", and decoded as by `os.fsdecode`.
        """
        with self._store() as store, self._folder() as folder:
            target = _find(store.log, id)
            present = store.scan(folder).snapshot
            edits = creator_edits(store.objects, store.log.records(), target, present)
            return (
                RewindPlan(store.objects, present, target.snapshot, edits).conflicts()
                if edits
                else []
            )

    def altered_since(self, id: str) -> list[str]:
        """List the files that an exact rewind would replace or remove, whoever changed them."""
        with self._store() as store, self._folder() as folder:
            present = store.scan(folder).snapshot
            return RewindPlan(store.objects, present, _find(store.log, id).snapshot, {}).altered()

    def rewind(self, id: str, *, keep: Collection[str] = ()) -> Checkpoint:
        """Save the present, then restore a checkpoint. Rewinding to the result undoes it.

        Each `keep` path becomes what the creator last made it, without the agent's later edits.
        One that the creator has not changed stays as it is now.
        """
        with self._store() as store, self._folder() as folder:
            objects, log = store.objects, store.log
            target = _find(log, id)
            label = f"Before rewinding to {target.checkpoint.id}"
            undo = _save(store, folder, label, "before_rewind", "creator")
            edits = creator_edits(objects, log.records(), target, undo.snapshot) if keep else {}
            goal = RewindPlan(objects, undo.snapshot, target.snapshot, edits).goal(keep)
            if keep and folder.ignores_case():
                goal = without_case_duplicates(goal, keep)
            journal = rewind_journal.Journal(
                undo=undo.checkpoint.id,
                target=target.checkpoint.id,
                before=undo.snapshot,
                goal=write_files(objects, goal),
                game_mode=folder.mode(),
            )
            rewind_journal.begin(store.path, objects, log, folder, journal)
            return undo.checkpoint

    def copy_to(self, id: str, target: Path) -> None:
        """Write a checkpoint's files into a new, private folder. The game is not touched."""
        with self._store() as store:
            tree = _find(store.log, id).checkpoint.content
            target.mkdir(mode=OWNER_ACCESS)
            restoration = Restoration(store.objects, f".copying-{tree}")
            with Folder.open(target) as folder:
                restoration.folder(folder, None, tree, OWNER_ACCESS)
            if restoration.refused:
                raise store_folder.Damaged(tree)

    def recover(self) -> bool:
        """Finish a rewind that was cut off, if there is one. Changes made since then stay."""
        with explained():
            if not (self._path() / REWIND_JOURNAL).exists():
                return False
        with self._store() as store:
            return store.recovered

    def _path(self) -> Path:
        return data_folder("checkpoints", self._game.id)

    @contextlib.contextmanager
    def _store(self) -> Iterator[_Store]:
        with explained(), store_folder.locked(path := self._path()):
            objects, log = Objects(path), Log(path)
            store_folder.remove_half_written(path)
            try:
                if was_cut_off := (path / REWIND_JOURNAL).exists():
                    with self._folder() as folder:
                        rewind_journal.resume(path, objects, log, folder, self._is_generated)
                yield _Store(self._game, path, objects, log, was_cut_off, self._is_generated)
            except store_folder.Damaged:
                stat_cache.forget(path)  # The next save reads every file, and mends what it can.
                raise

    @contextlib.contextmanager
    def _folder(self) -> Iterator[Folder]:
        with contextlib.ExitStack() as stack:
            try:
                folder = stack.enter_context(Folder.open(self._game.folder))
            except OSError as error:
                raise StudioError(
                    f"{whole_text(str(self._game.folder))} cannot be opened: {error.strerror}.",
                    "Put the game’s folder back, or open the game from its new place.",
                    code="no_folder",
                ) from error
            yield folder


def _save(store: _Store, folder: Folder, label: str, reason: Reason, by: Author) -> Saved:
    return _record(store, store.scan(folder), label, reason, by)


def _record(store: _Store, found: Scan, label: str, reason: Reason, by: Author) -> Saved:
    snapshot, unsaveable = found
    if by == "creator":
        _keep_preview(store, snapshot.tree, is_saved=False)
    checkpoint = Checkpoint(
        id=store.log.unused_id(),
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        label=whole_text(label),
        reason=reason,
        content=snapshot.tree,
        left_out=tuple(map(whole_text, unsaveable[:MAX_LEFT_OUT])),
    )
    saved = Saved(checkpoint, snapshot.omitted, by)
    store.log.add(saved)
    return saved


def _keep_preview(store: _Store, tree: str, *, is_saved: bool) -> None:
    paths = partial(read_files, store.objects, tree)
    with contextlib.suppress(store_folder.Damaged):
        Pictures(store.path).keep_preview(tree, store.game, paths, is_saved=is_saved)


def _find(log: Log, id: str) -> Saved:
    start = id.strip().lower()
    matches = [saved for saved in log.saved() if start and saved.checkpoint.id.startswith(start)]
    if len(matches) > 1:
        raise StudioError(
            f"{len(matches)} checkpoints begin with {start!r}.",
            "Give more of the id.",
            code="ambiguous_checkpoint",
        )
    if not matches:
        raise StudioError(
            f"This game has no checkpoint {id.strip()!r}.",
            "Choose one from its history.",
            code="no_checkpoint",
        )
    return matches[0]
