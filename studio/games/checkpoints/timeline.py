"""One game's checkpoints: saving, listing and going back."""

import contextlib
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from studio.base.errors import StudioError
from studio.base.paths import CHECKPOINT_LOG, OPEN_STEPS, REWIND_JOURNAL, data_folder
from studio.files.folder import Folder
from studio.games.checkpoints import change_watch
from studio.games.checkpoints.agent_step import AgentStep
from studio.games.checkpoints.authorship import UnsureVersion
from studio.games.checkpoints.diff import Change, Difference, changed_files, compare
from studio.games.checkpoints.exclusions import WHOLE, IsInstalled, LeftOut, Selection
from studio.games.checkpoints.follower import Followed
from studio.games.checkpoints.open_steps import Scope, StepMark, open_steps
from studio.games.checkpoints.recording import (
    judge_creators_command,
    keep_preview,
    mending,
    observe,
    record,
    record_edit,
    record_midway,
    save_creators_changes,
    scan_present,
)
from studio.games.checkpoints.rewind import rewind_journal, rewinding
from studio.games.checkpoints.rewind.restore import OWNER_ACCESS, Restoration
from studio.games.checkpoints.rewind.rewind_plan import RewindPlan
from studio.games.checkpoints.scan import Scan
from studio.games.checkpoints.server_step import ServerStep
from studio.games.checkpoints.step_changes import ChangedBytes, changed_bytes, written_files
from studio.games.checkpoints.storage import store_folder
from studio.games.checkpoints.storage.intake import Pick
from studio.games.checkpoints.storage.log import (
    Checkpoint,
    Log,
    Reason,
    Record,
    RewindRecord,
    Saved,
)
from studio.games.checkpoints.storage.pictures import Pictures
from studio.games.checkpoints.storage.store import Store, opened
from studio.games.checkpoints.storage.trees import TreeEntry, read_omitted
from studio.games.checkpoints.wording import explained, no_room, not_held
from studio.games.library import Game


class TimelineEntry(NamedTuple):
    """A checkpoint as the Changes tab lists it, with what to compare it to."""

    checkpoint: Checkpoint
    base: str | None
    """The content that it grew from: the previous checkpoint's, or what a rewind left."""


class Checkpoints:
    """One game's checkpoints.

    Every call blocks, may come from any thread or process, and raises only StudioError.

    Each one first finishes a rewind that was cut off. No state is kept between calls.
    """

    def __init__(self, game: Game, is_installed: IsInstalled, selection: Selection = WHOLE) -> None:
        self._game, self._is_installed, self._selection = game, is_installed, selection

    def save(self, label: str, reason: Reason) -> Checkpoint:
        """Save a checkpoint. A manual one fails if the disk has no room for the creator's files."""

        def save() -> Checkpoint:
            seen = observe(store, folder, is_asked=reason == "manual")
            creators = (each for each in seen.left_out if not each.came_in_step)
            if reason == "manual" and any(each.lacks_only_room for each in creators):
                raise no_room()
            return record(store, seen, label, reason).checkpoint

        with self._store() as store, store.folder() as folder:
            return mending(store, save)

    def save_if_changed(self, label: str) -> Checkpoint | None:
        """Save a checkpoint, or return None if the files are those of the latest one."""

        def save() -> Checkpoint | None:
            seen, earlier = observe(store, folder), store.log.saved()
            if earlier and earlier[-1].checkpoint.content == seen.present.tree and seen.is_recorded:
                return None
            return record(store, seen, label, "manual").checkpoint

        with self._store() as store, store.folder() as folder:
            return mending(store, save)

    def save_steps(self, label: str) -> None:
        """Save a checkpoint if a step or a rewind may have changed something since the last."""
        with self._store() as store:
            is_due = store.steps.last() or isinstance(store.log.last(), RewindRecord)
            is_due = is_due or any(each.cut_off_at for each in open_steps(store.path))
        if is_due:
            self.save_if_changed(label)

    def save_creators_changes(self) -> list[LeftOut]:
        """Save what the creator has changed, if anything, and list what cannot be saved."""
        with self._store() as store:
            return save_creators_changes(store)

    def save_edit(self, label: str, path: str, write: Callable[[], bool]) -> None:
        """Save the game, let `write` change one file, and save that as the creator's change.

        It is theirs even while a step of the agent's is open. `write` says whether it wrote.
        It is not called if the file that is there cannot be saved.
        """
        with self._store() as store, store.folder() as folder:
            if any(each.path == path for each in save_creators_changes(store)):
                raise not_held([path])
            if write():
                mending(store, partial(record_edit, store, folder, label, path))

    def begin_step(self, scope: Scope | None = None, *, has_begun: bool = False) -> AgentStep:
        """Save what the creator has changed, and count further changes as the agent's.

        Only those in its `scope` count, if it has one. If the step `has_begun` without leave, all
        since the last record count.
        """

        def close(has_run: bool) -> Scan | None:
            with watching, self._store() as store:
                touched = watch.finish() if watch else None
                if has_run:
                    with store.folder() as folder:
                        mending(store, partial(observe, store, folder, "step_end", (), touched))
                if has_run and watch and touched is not None:
                    mark.end_watched(watch.ended)
                    watch.wait_for_later_times()
                else:
                    mark.remove()
            return store.last_scan

        with self._store() as store:
            left_out = [] if has_begun else save_creators_changes(store)
            store.objects.commit()
            mark = StepMark(store.path, scope)
            watch = None if scope else change_watch.watch(store)
        watching = contextlib.closing(watch) if watch else contextlib.nullcontext()
        followed = None if scope else self._followed(store)
        return AgentStep(mark, left_out, followed=followed, close=close, scan=store.last_scan)

    def begin_creators_step(self) -> AgentStep:
        """Save what the creator has changed, for a command whose changes count as theirs too.

        It is recorded as it runs, so that what it replaces is not lost.
        """

        def close(_has_run: bool) -> None:
            with self._store() as store:
                judge_creators_command(store)

        with self._store() as store:
            left_out = save_creators_changes(store)
        return AgentStep(None, left_out, followed=self._followed(store), close=close)

    def begin_server(self) -> ServerStep:
        """Make the step of a dev server that asks before it changes a path."""
        return ServerStep(self._game.folder, self._store)

    def moments(self) -> list[TimelineEntry]:
        """List checkpoints newest first, without a turn's that add nothing to an earlier one."""
        with self._store() as store:
            if records := store.log.records():  # The preview may have caught up with it since.
                keep_preview(store, records[-1].snapshot.tree, is_saved=True)
        moments, seen, base = [], set(), None
        for each in records:
            content = each.snapshot.tree
            if isinstance(each, Saved):
                if each.checkpoint.reason != "turn" or content != base or content not in seen:
                    moments.append(TimelineEntry(each.checkpoint, base))
                seen.add(content)
            if not (isinstance(each, Saved) and each.is_aside):
                base = content
        return moments[::-1]

    def changes(self, moment: TimelineEntry) -> list[Change]:
        with self._store() as store:
            return list(changed_files(store.objects, moment.base, moment.checkpoint.content))

    def changed_bytes(self, before: Scan, after: Scan) -> list[ChangedBytes]:
        """Read the small texts that were written between two scans, if any replaced another."""
        if not (changes := written_files(before, after)):
            return []
        with self._store() as store:
            return changed_bytes(store.objects, changes)

    def compare(self, change: Change, mask: Callable[[str], str] = str) -> Difference:
        with self._store() as store:
            return compare(store.objects, change, mask)

    def read(self, file: TreeEntry) -> bytes:
        """Return the content of one side of a `Change`."""
        with self._store() as store:
            return b"".join(map(store.objects.get, file.objects))

    @property
    def pictures(self) -> Pictures:
        with explained():
            return Pictures(self._path())

    def places_to_watch(self) -> list[Path]:
        """List paths of which one changes with each checkpoint or picture. They may not exist."""
        pictures = self.pictures.folder
        return [pictures.parent, pictures.parent / CHECKPOINT_LOG, pictures]

    def history(self) -> list[Checkpoint]:
        """List every checkpoint, oldest first."""
        with self._store() as store:
            return [saved.checkpoint for saved in store.log.saved()]

    def records(self) -> list[Record]:
        """List every checkpoint and finished rewind, oldest first."""
        with self._store() as store:
            return store.log.records()

    def present_content(self) -> str:
        """Return the `content` that a checkpoint of the files would have now. None is made."""
        with self._store() as store, store.folder() as folder:
            return mending(store, lambda: scan_present(store, folder).snapshot.tree)

    def rewinds_to(self, id: str) -> list[RewindRecord]:
        """List the finished rewinds to a checkpoint, oldest first."""
        with self._store() as store:
            rewinds = (each for each in store.log.records() if isinstance(each, RewindRecord))
            return [each for each in rewinds if each.target == id]

    def find(self, id: str) -> Checkpoint:
        """Find a checkpoint by its id or a unique start of it, in any letter case."""
        with self._store() as store:
            return _find(store.log, id).checkpoint

    def not_held_by(self, id: str, paths: Collection[str]) -> list[str]:
        """List those of these paths that a checkpoint left out."""
        with self._store() as store:
            omitted = read_omitted(store.objects, _find(store.log, id).snapshot)
        return [path for path in paths if path in omitted]

    def forecast(self, id: str) -> rewinding.RewindForecast:
        """Tell what a rewind to a checkpoint would meet.

        Paths are relative to the game, with "/", and decoded as by `os.fsdecode`.
        """
        with self._store() as store, store.folder() as folder:
            return rewinding.forecast(store, folder, _find(store.log, id))

    def changed_by_hand(self, id: str) -> list[str]:
        """List what the creator added, changed or deleted since then, and a rewind would alter."""
        return self.forecast(id).by_hand

    def altered_since(self, id: str) -> list[str]:
        """List the files that an exact rewind would replace or remove, whoever changed them."""
        with self._store() as store, store.folder() as folder:
            present = scan_present(store, folder).snapshot
            return RewindPlan(store.objects, present, _find(store.log, id).snapshot, {}).altered()

    def rewind(
        self,
        id: str,
        *,
        keep: Collection[str] = (),
        delete: Collection[str] = (),
        versions: Sequence[UnsureVersion] = (),
    ) -> Checkpoint:
        """Save the present, then restore a checkpoint. Rewinding to the result undoes it.

        Each `keep` path becomes what the creator last made it, without the agent's later edits.
        One that the creator has not changed stays as it is now. Each `delete` path that is still
        `disposable` goes for good. Raises `rewind_incomplete` if a path could not be restored.
        A `keep` path that is in `versions` becomes the last of those.
        """
        with self._store() as store, store.folder() as folder:
            target = _find(store.log, id)
            return rewinding.rewind(store, folder, target, keep, delete, versions).checkpoint

    def copy_to(self, id: str, target: Path) -> None:
        """Write a checkpoint's files into a new, private folder. The game is not touched."""
        with self._store() as store:
            tree = _find(store.log, id).checkpoint.content
            target.mkdir(mode=OWNER_ACCESS)
            restoration = Restoration(store.objects, f".copying-{tree}")
            with Folder.open(target) as folder:
                restoration.folder(folder, None, tree, OWNER_ACCESS)
            if restoration.no_room:
                raise restoration.no_room
            if restoration.refused:
                raise store_folder.Damaged(tree)

    def recover(self) -> bool:
        """Record a step that was cut off, and finish such a rewind. Say if there was a rewind.

        Changes made since then stay.
        """
        with explained():
            was_rewinding = (self._path() / REWIND_JOURNAL).exists()
            if not (was_rewinding or any(self._path().glob(f"{OPEN_STEPS}/*"))):
                return False
        with self._store() as store:
            if any(each.cut_off_at is not None for each in open_steps(store.path)):
                with store.folder() as folder:
                    mending(store, partial(observe, store, folder))
        return was_rewinding

    def _followed(self, scanned: Store) -> Followed:
        def record(touched: Collection[str] | None, pick: Pick) -> tuple[Scan, int]:
            with self._store() as store:
                return record_midway(store, touched, pick), store.objects.written_bytes

        at_start = scanned.last_scan.folders if scanned.last_scan else {}
        return Followed(self._game.folder, at_start, record)

    def _path(self) -> Path:
        return data_folder("checkpoints", self._game.id)

    @contextlib.contextmanager
    def _store(self) -> Iterator[Store]:
        with (
            explained(),
            opened(self._game, self._path(), self._is_installed, self._selection) as store,
        ):
            if (store.path / REWIND_JOURNAL).exists():
                with store.folder() as folder:
                    rewind_journal.resume(store, folder)
            yield store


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
