"""Foresees a rewind, and begins one.

A rewind replaces only what it has first saved. So where the checkpoint holds a path that is now
left out, that is saved after all, whatever its size. What still cannot be stays, and is named.
So does a command's output whose copy would spend the disk's reserve, unless it may be deleted.
"""

import contextlib
from collections.abc import Collection, Sequence
from typing import NamedTuple

from studio.files.folder import Folder, entered
from studio.games.checkpoints.authorship import (
    CreatorEdits,
    UnsureVersion,
    creator_edits,
    unsure_versions,
)
from studio.games.checkpoints.exclusions import LeftOut
from studio.games.checkpoints.recording import Observation, mending, observe, record
from studio.games.checkpoints.rewind import rewind_journal
from studio.games.checkpoints.rewind.rewind_plan import RewindPlan, without_case_duplicates
from studio.games.checkpoints.storage.log import MAX_NAMED, Saved
from studio.games.checkpoints.storage.room import Disk
from studio.games.checkpoints.storage.stat_cache import stamp_of
from studio.games.checkpoints.storage.store import Store
from studio.games.checkpoints.storage.store_folder import Damaged
from studio.games.checkpoints.storage.trees import (
    is_folder,
    is_within,
    read_files,
    read_omitted,
    write_files,
)
from studio.games.checkpoints.wording import among_shown, by_folder

_CAN_BE_CLEARED = ("large", "unreadable", "special", "editor_data")


class RewindForecast(NamedTuple):
    """What the creator should know before a rewind. Paths are as the disk spells them."""

    by_hand: list[str]
    """The creator's own changes that it would alter."""
    blocked: list[str]
    """What the checkpoint holds and it could not restore."""
    unsaved: list[str]
    """What the checkpoint does not hold, and so stays as it is now."""
    disposable: list[LeftOut]
    """Files too large to save that came during a step. `rewind` can delete them for good."""
    unsure: list[UnsureVersion]
    """What it would take back that the creator may have saved while a command ran."""
    edits: CreatorEdits
    """What the creator last made each path that they changed, to tell a later save by."""


def forecast(store: Store, folder: Folder, target: Saved) -> RewindForecast:
    seen = mending(store, lambda: observe(store, folder))
    edits = _edits(store, target, seen)
    objects, records, unsure = store.objects, store.log.records(), []
    with contextlib.suppress(Damaged):  # The rewind itself may not need what is damaged.
        pending = store.steps.thinned(objects, records[-1].snapshot.tree)
        unsure = unsure_versions(objects, records, target, pending)
    if not (edits or unsure or seen.left_out or seen.present.omitted or target.checkpoint.left_out):
        return RewindForecast([], [], [], [], [], {})
    plan = RewindPlan(objects, seen.present, target.snapshot, edits)
    held = [each for each in seen.left_out if plan.holds(each.path)]
    by_hand = {each.path for each in held if not each.came_in_step}
    if edits:
        by_hand.update(plan.conflicts())
    stuck = {each.path for each in seen.left_out if each.cause not in _CAN_BE_CLEARED}
    output = list(filter(_is_disposable, held))
    stuck = stuck.union(each.path for each in output).difference(_if_they_fit(store, output))
    cleared = [p for p in read_omitted(objects, seen.present) if plan.holds(p) and p not in stuck]
    left_then = read_omitted(objects, target.snapshot)
    unsaved = {
        each.path
        for each in seen.left_out
        if not plan.holds(each.path) and not (each.is_expected and each.path in left_then)
    }
    unsaved.update(among_shown(left_then, target.checkpoint.left_out))
    disposable = list(filter(_is_disposable, seen.left_out))
    unsure = [each for each in unsure if not plan.restores(each.path, each.entry)]
    blocked = plan.blocked(cleared)
    return RewindForecast(sorted(by_hand), blocked, sorted(unsaved), disposable, unsure, edits)


def rewind(
    store: Store,
    folder: Folder,
    target: Saved,
    keep: Collection[str],
    delete: Collection[str],
    versions: Sequence[UnsureVersion],
) -> Saved:
    """Save the present, restore `target`, and return the checkpoint of the present."""
    objects, label = store.objects, f"Before rewinding to {target.checkpoint.id}"

    def save_present() -> tuple[Saved, Observation]:
        seen = _clear_the_way(store, folder, target, set(keep), set(delete))
        return record(store, seen, label, "before_rewind"), seen

    read_files(objects, target.snapshot.tree)  # Damage here is not the present's, to be mended.
    undo, seen = mending(store, save_present)
    edits = _edits(store, target, seen._replace(recorded=seen.present)) if keep else {}
    edits |= {each.path: each.entry for each in versions}
    plan = RewindPlan(objects, undo.snapshot, target.snapshot, edits)
    goal = plan.goal(keep)
    if keep and folder.ignores_case():
        goal = without_case_duplicates(goal, keep)
    journal = rewind_journal.Journal(
        undo=undo.checkpoint.id,
        target=target.checkpoint.id,
        before=undo.snapshot,
        goal=write_files(objects, goal),
        game_mode=folder.mode(),
        missed=tuple(by_folder(plan.blocked(keep))[:MAX_NAMED]),
    )
    rewind_journal.begin(store, folder, journal)
    return undo


def _edits(store: Store, target: Saved, seen: Observation) -> CreatorEdits:
    unsaved = (seen.recorded or seen.present, seen.present)
    return creator_edits(store.objects, store.log.records(), target, unsaved)


def _is_disposable(left_out: LeftOut) -> bool:
    return left_out.came_in_step and left_out.cause in ("large", "no_room")


def _if_they_fit(store: Store, output: Sequence[LeftOut]) -> list[str]:
    """List the paths of these files of a command's if all may be copied, and else none."""
    sizes = {each.path: each.size for each in output}
    return list(sizes) if Disk.of(store.path).takes_output(sizes, is_asked=True) else []


def _clear_the_way(
    store: Store, folder: Folder, target: Saved, keep: set[str], delete: set[str]
) -> Observation:
    """Observe the game, with all that lies where the target has something, if it can be saved."""
    seen = observe(store, folder)
    if not seen.present.omitted:
        return seen
    held = read_files(store.objects, target.snapshot.tree)
    done: set[str] = set()
    forced: set[str] = set()
    while True:  # A folder that has been unlocked may hold more.
        count, output = len(done) + len(forced), []
        for each in seen.left_out:
            # A kept path goes back too, if it came to be like this during a step.
            is_wanted = each.came_in_step if each.path in keep else each.path in held
            if each.path in done:
                continue
            if each.path in delete and _is_disposable(each):
                _change(store, each, remove=True)
            elif is_wanted and each.cause in ("special", "unreadable"):
                _change(store, each, remove=each.cause == "special")
            else:
                if is_wanted and _is_disposable(each):
                    output.append(each)
                elif is_wanted and each.cause in ("large", "no_room", "editor_data"):
                    forced.add(each.path)
                continue
            done.add(each.path)
        forced.update(_if_they_fit(store, output))
        named = {each.path for each in seen.left_out}
        by_rule = read_omitted(store.objects, seen.present) - named
        forced.update(p for p in by_rule if is_folder(held.get(p)) and not is_within(p, keep))
        if len(done) + len(forced) == count:
            return seen
        seen = observe(store, folder, forced=forced)


def _change(store: Store, left_out: LeftOut, *, remove: bool) -> None:
    """Remove something that is left out, or else let its owner read it. Failing leaves it be."""
    above, _, name = left_out.path.rpartition("/")
    with contextlib.suppress(OSError), entered(store.game.folder, above) as parent:
        if (status := parent.status(name)) and stamp_of(status) == left_out.stamp:
            parent.remove(name) if remove else parent.let_owner_read(name)
