"""Records the game's present state, and who changed it.

- A change that is found while a step of the agent's is open is the agent's, if the step can make
  it. So is one that a dev server has noted. Any other is the creator's.
- Changes are found by content, so saving the same bytes again is nobody's.
- Times count only for what a step had not recorded: if it was cut off, or if `change_watch` could
  not see a change.
"""

import contextlib
import itertools
import stat
from collections.abc import Callable, Collection, Sequence
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar

from studio.base.text import whole_text
from studio.files.folder import Folder
from studio.games.checkpoints import open_steps
from studio.games.checkpoints.exclusions import LeftOut, paths_of
from studio.games.checkpoints.left_out_owners import with_owners
from studio.games.checkpoints.open_steps import OpenStep
from studio.games.checkpoints.present_files import DYING_SECONDS, changed_at, status_of
from studio.games.checkpoints.scan import Scan, ScanOptions
from studio.games.checkpoints.server_writes import ServerNote, server_notes
from studio.games.checkpoints.step_log import Moment, StepRecord
from studio.games.checkpoints.storage import stat_cache
from studio.games.checkpoints.storage.intake import IntakeRules, Pick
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
    write_paths,
)
from studio.games.checkpoints.wording import by_folder

T = TypeVar("T")
Purpose = Literal["checkpoint", "step_start", "midway", "step_end"]
"""Why the game is observed. Only the first two are sure to find the creator's changes.

"midway", a later record will replace this one, so only some new files are stored.
"""

_AGENTS_LABEL = "Partway through the agent’s work"
_SERVERS_LABEL = "Written by the game’s dev server"
_ASIDE_LABEL = "Versions that were soon replaced"
_CREATORS_LABEL = "Your own changes"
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
    *,
    pick: Pick | None = None,
    is_asked: bool = False,
) -> Observation:
    """Scan the game, and record the part of its changes that open steps have made.

    `touched` are the paths that a command has changed, if it was watched. The keywords are as in
    `IntakeRules`.
    """
    steps, is_midway = open_steps.open_steps(store.path), purpose == "midway"
    is_brief = purpose in ("midway", "step_end") and all(each.cut_off_at is None for each in steps)
    only = _changeable(steps, touched) if is_brief and (touched or not is_midway) else None
    servers = server_notes(store.path)
    rules = IntakeRules(_output_test(store, steps, servers), pick, is_asked)
    options = ScanOptions(forced, rules, purpose != "checkpoint", is_brief, only)
    present, left_out, _ = store.scan(folder, options)
    last_step = store.steps.last()
    last = last_step or store.log.last()
    recorded = last.snapshot if last else None
    is_agents = partial(_is_agents, store.game.folder, steps, servers)
    if (steps or servers) and recorded:
        before, recorded = recorded, _agents_part(store, recorded, present, steps, is_agents)
        moment = _moment(steps, last_step, is_midway)
        ends_a_step = last_step and last_step.moment == "during" and not is_midway
        if recorded != before or ends_a_step:
            store.steps.add(recorded, moment, _now())
            store.objects.commit()
    left_out = with_owners(store.path, left_out, is_agents)
    for step in steps:
        if step.cut_off_at is not None:
            open_steps.remove(step.note)
    for server in servers if purpose in ("checkpoint", "step_start") else ():
        with contextlib.suppress(OSError):
            server.forget_recorded()
    return Observation(present, recorded, left_out)


def scan_present(store: Store, folder: Folder, creators: str | None = None) -> Scan:
    """Scan the game, and record nothing. `creators` is a file that they are known to have saved."""
    test = _output_test(store, open_steps.open_steps(store.path), server_notes(store.path))
    is_output = (lambda path: path != creators and test(path)) if test else None
    return store.scan(folder, ScanOptions(rules=IntakeRules(is_output)))


def judge_creators_command(store: Store) -> None:
    """Hold what is new to the limits on a command's output. No later scan can tell that it is."""
    with store.folder() as folder:
        rules = IntakeRules(is_output=lambda _: True)
        store.scan(folder, ScanOptions(rules=rules, is_for_step=True, is_brief=True))


def record_midway(store: Store, touched: Collection[str] | None, pick: Pick) -> Scan:
    """Record the game while a command runs. What no step of the agent's owns is kept aside."""
    with store.folder() as folder:
        seen = observe(store, folder, "midway", (), touched, pick=pick)
    if seen.recorded and not seen.is_recorded:
        last = store.aside.last()
        if not last or last.snapshot != seen.present:
            store.aside.add(seen.present, "during", _now(), seen.recorded.tree)
    assert store.last_scan
    return store.last_scan


def save_creators_changes(store: Store) -> list[LeftOut]:
    """Save what the creator has changed, if anything, and list what cannot be saved."""

    def save() -> list[LeftOut]:
        if not (seen := observe(store, folder, "step_start")).is_recorded:
            record(store, seen, _CREATORS_LABEL, "manual")
        return seen.left_out

    with store.folder() as folder:
        return mending(store, save)


def record(store: Store, seen: Observation, label: str, reason: Reason) -> Saved:
    """Add a checkpoint of what was seen, after those step records that must last."""
    objects, log = store.objects, store.log
    base = log.last()
    steps = store.steps.thinned(objects, base.snapshot.tree if base else None)
    by: Author = "creator"
    unsure = ""
    if steps and steps[-1].record.snapshot.tree == seen.present.tree:
        by, unsure = "agent", write_paths(objects, steps.pop().unsure)
    elif not steps:
        keep_preview(store, seen.present.tree, is_saved=False)
    named = tuple(by_folder(paths_of(seen.left_out))[:MAX_NAMED])

    def lasting(step: StepRecord, label: str) -> Checkpoint:
        return Checkpoint(log.unused_id(), step.created, label, "turn", step.snapshot.tree, named)

    records = []
    for step, versions in steps:
        kept = lasting(step, _SERVERS_LABEL if step.moment == "after_server" else _AGENTS_LABEL)
        records.append(Saved(kept, step.snapshot.omitted, "agent", write_paths(objects, versions)))
    for step in store.aside.only_copies(objects, seen.present.tree):
        kept = lasting(step, _ASIDE_LABEL)
        records.append(Saved(kept, step.snapshot.omitted, "creator", is_aside=True))
    made = Checkpoint(log.unused_id(), _now(), whole_text(label), reason, seen.present.tree, named)
    records.append(Saved(made, seen.present.omitted, by, unsure))
    needed = objects_of(objects, [each.snapshot for each in records])
    objects.keep(itertools.chain(needed, (each.unsure for each in records)))
    log.add(*records)
    objects.commit()
    with contextlib.suppress(OSError):
        store.steps.clear()
        store.aside.clear()
        objects.drop_pending()
    return records[-1]


def record_edit(store: Store, folder: Folder, label: str, path: str) -> None:
    """Add a checkpoint of the last record with the creator's change of one file.

    Whatever else has changed since is left for the next record, as it may be an open step's.
    """
    present, left_out, _ = scan_present(store, folder, path)
    last, snapshot = store.steps.last() or store.log.last(), present
    if last and (open_steps.open_steps(store.path) or server_notes(store.path)):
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
    store.aside.clear()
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


def _output_test(
    store: Store, steps: Sequence[OpenStep], servers: Sequence[ServerNote]
) -> Callable[[str], bool] | None:
    """Make a test of whether a command or a dev server may have written a new file, if any can."""
    commands = [each for each in steps if each.scope is None and not each.was_watched]
    if not (commands or servers):
        return None
    return partial(_is_agents, store.game.folder, commands, servers, is_new=True)


def _moment(steps: Sequence[OpenStep], last: StepRecord | None, is_midway: bool) -> Moment:
    if any(each.scope is None for each in steps):
        return "during" if is_midway else "after_command"
    return "after_tool" if steps or (last and last.moment != "after_server") else "after_server"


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
    if changes and (not steps or any(each.cut_off_at is not None for each in steps)):
        added = {path for path, old in differences(objects, present.tree, before.tree) if not old}
    taken = {path: entry for path, entry in changes.items() if is_agents(path, path in added)}
    holders = {up for path, entry in taken.items() if entry for up in parents(path)}
    taken |= {up: changes[up] for up in holders if up in changes}
    if len(taken) == len(changes):
        return present
    return Snapshot(with_changes(objects, before.tree, taken), before.omitted) if taken else before


def _is_agents(
    game: Path, steps: Sequence[OpenStep], servers: Sequence[ServerNote], path: str, is_new: bool
) -> bool:
    """Tell whether an open step or a dev server made the change that was found at a path."""
    return any(_has_made(step, game, path, is_new) for step in steps) or any(
        each.has_made(game, path, is_new) for each in servers
    )


def _has_made(step: OpenStep, game: Path, path: str, is_new: bool) -> bool:
    if step.scope and not step.scope.covers(path):
        return False
    if step.cut_off_at is None:
        return True
    status = status_of(game, path)
    if step.was_watched:  # All that it can have hidden is a change to a file that was there.
        if is_new or not status or not stat.S_ISREG(status.st_mode):
            return False
        return 0 <= step.cut_off_at - status.st_ctime <= step.seconds + _TICK_SECONDS
    return changed_at(status, is_new) <= step.cut_off_at + DYING_SECONDS
