"""Records the game's present state, and who changed it.

- A change that is found while a step of the agent's is open is the agent's, if the step can make
  it. Any other is the creator's.
- Changes are found by content, so saving the same bytes again is nobody's.
- Times count only for what a step had not recorded: if it was cut off, or if `change_watch` could
  not see a change.
"""

import contextlib
import os
import stat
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
from studio.games.checkpoints.step_log import Moment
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
_TICK_SECONDS = 0.01  # How far the clock that dates files can be behind.


class Observation(NamedTuple):
    present: Snapshot
    recorded: Snapshot | None
    """The game without the creator's latest changes. None if nothing was ever saved."""
    left_out: list[LeftOut]

    @property
    def is_recorded(self) -> bool:
        return self.recorded is not None and self.recorded.tree == self.present.tree


def observe(
    store: Store,
    folder: Folder,
    purpose: Purpose = "checkpoint",
    forced: Collection[str] = (),
    touched: Collection[str] | None = None,
) -> Observation:
    """Scan the game, and record the part of its changes that open steps have made.

    `touched` are the paths that a command has changed, if it was watched.
    """
    steps, is_midway = open_steps.open_steps(store.path), purpose == "midway"
    is_brief = purpose in ("midway", "step_end") and all(each.cut_off_at is None for each in steps)
    only = _changeable(steps, touched) if is_brief else None
    follows_command = any(each.scope is None and not each.was_watched for each in steps)
    options = ScanOptions(
        forced, is_midway, purpose != "checkpoint", is_brief, only, follows_command
    )
    present, left_out, _ = store.scan(folder, options)
    last_step = store.steps.last()
    last = last_step or store.log.last()
    recorded = last.snapshot if last else None
    is_agents = partial(_is_agents, store.game.folder, steps)
    if steps and recorded:
        before, recorded = recorded, _agents_part(store, recorded, present, steps, is_agents)
        is_command = any(each.scope is None for each in steps)
        moment: Moment = "during" if is_midway else "after_command" if is_command else "after_tool"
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
    present, left_out, _ = store.scan(folder, ScanOptions())
    last, snapshot = store.steps.last() or store.log.last(), present
    if last and open_steps.open_steps(store.path):
        before, own = last.snapshot, {path, *parents(path)}
        changes = dict(differences(store.objects, before.tree, present.tree))
        if edit := {each: changes[each] for each in own & changes.keys()}:
            snapshot = Snapshot(with_changes(store.objects, before.tree, edit), before.omitted)
    if snapshot.tree != present.tree:  # It names objects that are about to be dropped.
        stat_cache.forget(store.path)
    record(store, Observation(snapshot, None, left_out), label, "manual")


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


def _changeable(steps: Sequence[OpenStep], touched: Collection[str] | None) -> list[str] | None:
    """List the paths that the open steps can have changed. None stands for all."""
    commands = sum(each.scope is None for each in steps)
    if commands > (touched is not None):
        return None
    return [*(touched or ()), *(each.scope.path for each in steps if each.scope)]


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
    return any(_has_made(step, game, path, is_new) for step in steps)


def _has_made(step: OpenStep, game: Path, path: str, is_new: bool) -> bool:
    if step.scope and not step.scope.covers(path):
        return False
    if step.cut_off_at is None:
        return True
    status = _status_of(game, path)
    if step.was_watched:  # All that it can have hidden is a change to a file that was there.
        if is_new or not status or not stat.S_ISREG(status.st_mode):
            return False
        return 0 <= step.cut_off_at - status.st_ctime <= step.seconds + _TICK_SECONDS
    return _changed_at(status, is_new) <= step.cut_off_at + _DYING_SECONDS


def _status_of(game: Path, path: str) -> os.stat_result | None:
    above, _, name = path.rpartition("/")
    with contextlib.suppress(OSError), entered(game, above) as folder:
        return folder.status(name)
    return None


def _changed_at(status: os.stat_result | None, is_new: bool) -> float:
    """Tell when a path changed. A deletion has no time, and so counts as the agent's.

    A file that is moved in keeps its old modification time, and so does one that is synced.
    """
    if status is None:
        return 0
    times = (status.st_mtime, status.st_ctime)
    if sys.platform == "win32":  # There `st_ctime` is the time of creation.
        return max(times)
    return status.st_ctime if is_new else min(times)
