"""Records the game's present state, and who changed it.

- A change that is found while a step of the agent's is open is the agent's, if the step can make
  it. Any other is the creator's.
- Changes are found by content, so saving the same bytes again is nobody's.
- Only for a step that was cut off do times count, and only for what it had not recorded.
"""

import contextlib
import sys
from collections.abc import Callable, Collection, Sequence
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar

from studio.base.text import whole_text
from studio.files.folder import Folder, entered
from studio.games.checkpoints import open_steps
from studio.games.checkpoints.exclusions import LeftOut, paths_of
from studio.games.checkpoints.left_out_owners import with_owners
from studio.games.checkpoints.open_steps import OpenStep
from studio.games.checkpoints.scan import ScanOptions
from studio.games.checkpoints.step_log import LONG_SECONDS, Moment
from studio.games.checkpoints.storage import stat_cache
from studio.games.checkpoints.storage.log import MAX_NAMED, Author, Checkpoint, Reason, Saved
from studio.games.checkpoints.storage.pictures import Pictures
from studio.games.checkpoints.storage.store import Store
from studio.games.checkpoints.storage.store_folder import Damaged
from studio.games.checkpoints.storage.trees import (
    Snapshot,
    differences,
    objects_of,
    parents,
    read_files,
    with_changes,
)

T = TypeVar("T")
Purpose = Literal["checkpoint", "step_start", "midway", "step_end"]
"""Why the game is observed. Only the first two are sure to find the creator's changes.

"midway", a later record will replace this one, so large files are not stored half written.
"""

_AGENTS_LABEL = "Partway through the agent’s work"
_DYING_SECONDS = 0.5  # From a killed studio's last sign of life until its commands have gone.


class Observation(NamedTuple):
    present: Snapshot
    recorded: Snapshot | None
    """The game without the creator's latest changes. None if nothing was ever saved."""
    left_out: list[LeftOut]

    @property
    def is_recorded(self) -> bool:
        return self.recorded is not None and self.recorded.tree == self.present.tree


def observe(
    store: Store, folder: Folder, purpose: Purpose = "checkpoint", forced: Collection[str] = ()
) -> Observation:
    """Scan the game, and record the part of its changes that open steps have made."""
    steps, is_midway = open_steps.open_steps(store.path), purpose == "midway"
    is_brief = purpose in ("midway", "step_end") and all(each.cut_off_at is None for each in steps)
    paths = [each.scope.path for each in steps if each.scope]
    only_in = {up for path in paths for up in parents(path)} if len(paths) == len(steps) else None
    is_for_step, follows_command = purpose != "checkpoint", only_in is None
    options = ScanOptions(forced, is_midway, is_for_step, is_brief, only_in, follows_command)
    present, left_out = store.scan(folder, options)
    last_step = store.steps.last()
    last = last_step or store.log.last()
    recorded = last.snapshot if last else None
    is_agents = partial(_is_agents, store.game.folder, steps)
    if steps and recorded:
        before, recorded = recorded, _agents_part(store, recorded, present, steps, is_agents)
        is_long = any(each.scope is None and each.seconds >= LONG_SECONDS for each in steps)
        moment: Moment = "during" if is_midway else "after_long" if is_long else "after_short"
        ends_a_step = last_step and last_step.moment == "during" and not is_midway
        if recorded != before or ends_a_step:
            store.steps.add(recorded, moment, _now())
            store.objects.commit()
    left_out = with_owners(store.path, left_out, is_agents)
    for step in steps:
        if step.cut_off_at is not None:
            open_steps.remove(step.note)
    return Observation(present, recorded, left_out)


def record(store: Store, seen: Observation, label: str, reason: Reason) -> Saved:
    """Add a checkpoint of what was seen, after those step records that must last."""
    objects, log = store.objects, store.log
    base = log.last()
    steps = store.steps.thinned(objects, base.snapshot.tree if base else None)
    by: Author = "creator"
    if steps and steps[-1].snapshot.tree == seen.present.tree:
        by, steps = "agent", steps[:-1]
    elif not steps:
        keep_preview(store, seen.present.tree, is_saved=False)
    named = tuple(map(whole_text, paths_of(seen.left_out)[:MAX_NAMED]))
    records = [
        Saved(
            Checkpoint(log.unused_id(), e.created, _AGENTS_LABEL, "turn", e.snapshot.tree, named),
            e.snapshot.omitted,
            "agent",
        )
        for e in steps
    ]
    made = Checkpoint(log.unused_id(), _now(), whole_text(label), reason, seen.present.tree, named)
    records.append(Saved(made, seen.present.omitted, by))
    objects.keep(objects_of(objects, [each.snapshot for each in records]))
    log.add(*records)
    objects.commit()
    with contextlib.suppress(OSError):
        store.steps.clear()
        objects.drop_pending()
    return records[-1]


def record_edit(store: Store, folder: Folder, label: str, path: str) -> None:
    """Add a checkpoint of the last record with the creator's change of one file.

    Whatever else has changed since is left for the next record, as it may be an open step's.
    """
    present, left_out = store.scan(folder, ScanOptions())
    last, snapshot = store.steps.last() or store.log.last(), present
    if last and open_steps.open_steps(store.path):
        before, own = last.snapshot, {path, *parents(path)}
        changes = dict(differences(store.objects, before.tree, present.tree))
        if edit := {each: changes[each] for each in own & changes.keys()}:
            snapshot = Snapshot(with_changes(store.objects, before.tree, edit), before.omitted)
    record(store, Observation(snapshot, None, left_out), label, "manual")
    if snapshot.tree != present.tree:  # It names objects that have just been dropped.
        stat_cache.forget(store.path)


def mending(store: Store, work: Callable[[], T]) -> T:
    """Run `work`, which observes and records. If it meets damage, run it again with less.

    Damage must never stop the present from being saved. So the second try reads every file, and the
    third gives up what the steps recorded.
    """
    with contextlib.suppress(Damaged):
        return work()
    stat_cache.forget(store.path)
    with contextlib.suppress(Damaged):
        return work()
    store.steps.clear()
    for step in open_steps.open_steps(store.path):
        open_steps.remove(step.note)
    return work()


def keep_preview(store: Store, tree: str, *, is_saved: bool) -> None:
    paths = partial(read_files, store.objects, tree)
    with contextlib.suppress(Damaged):
        Pictures(store.path).keep_preview(tree, store.game, paths, is_saved=is_saved)


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def _agents_part(
    store: Store,
    before: Snapshot,
    present: Snapshot,
    steps: Sequence[OpenStep],
    is_agents: Callable[[str, bool], bool],
) -> Snapshot:
    """Return the game as it would be if only the open steps had changed it."""
    if any(each.scope is None and each.cut_off_at is None for each in steps):
        return present
    objects = store.objects
    changes = dict(differences(objects, before.tree, present.tree))
    added: set[str] = set()
    if any(each.cut_off_at is not None for each in steps):
        added = {path for path, old in differences(objects, present.tree, before.tree) if not old}
    taken = {path: entry for path, entry in changes.items() if is_agents(path, path in added)}
    holders = {up for path, entry in taken.items() if entry for up in parents(path)}
    taken |= {up: changes[up] for up in holders if up in changes}
    if len(taken) == len(changes):
        return present
    return Snapshot(with_changes(objects, before.tree, taken), before.omitted) if taken else before


def _is_agents(game: Path, steps: Sequence[OpenStep], path: str, is_new: bool) -> bool:
    """Tell whether one of the open steps made the change that was found at a path."""
    return any(
        (step.scope is None or step.scope.covers(path))
        and (
            step.cut_off_at is None
            or _changed_at(game, path, is_new) <= step.cut_off_at + _DYING_SECONDS
        )
        for step in steps
    )


def _changed_at(game: Path, path: str, is_new: bool) -> float:
    """Tell when a path changed. A deletion has no time, and so counts as the agent's.

    A file that is moved in keeps its old modification time, and so does one that is synced.
    """
    above, _, name = path.rpartition("/")
    with contextlib.suppress(OSError), entered(game, above) as folder:
        if status := folder.status(name):
            times = (status.st_mtime, status.st_ctime)
            if sys.platform == "win32":  # There `st_ctime` is the time of creation.
                return max(times)
            return status.st_ctime if is_new else min(times)
    return 0
