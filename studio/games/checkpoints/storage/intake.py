"""Decides which of the new files that one scan finds are copied to the store.

A command's output is judged as a whole, whatever the size of each file. So a scan copies only a
little as it walks. The other files wait until it has seen them all.
"""

import functools
import os
from collections.abc import Callable, Collection
from pathlib import Path
from typing import NamedTuple

from studio.games.checkpoints.storage import uncopied
from studio.games.checkpoints.storage.room import SMALL_BYTES, Disk, Room, Sizes, smallest_kinds
from studio.games.checkpoints.storage.stat_cache import stamp_of

_AT_ONCE_BYTES = 4 * 2**20  # Few commands write more, and only those cost a second walk.
_AT_ONCE_SHARE = 32  # Of what is free beyond the reserve.

Pick = Callable[[Sizes, Disk], Collection[str]]
"""Picks the files to copy, given the size of each that is new."""


class IntakeRules(NamedTuple):
    is_output: Callable[[str], bool] | None = None
    """Tells whether a command may have written a new file. None if no command can have."""
    pick: Pick | None = None
    """While a command runs, it alone decides."""
    is_asked: bool = False
    """Whether the creator has asked for this save. Then only the disk limits a command's output."""


class Intake:
    def __init__(self, store: Path, rules: IntakeRules, forced: Collection[str]) -> None:
        self._store, self._rules, self._forced = store, rules, forced
        self._picked: dict[str, int] = {}
        self._is_decided = False
        self._at_once: Room | None = None
        self.waiting: dict[str, os.stat_result] = {}
        """The new files that have not been copied."""

    def admits(self, path: str, status: os.stat_result) -> bool:
        """Tell whether to copy a file now."""
        size = status.st_size
        if path in self._picked:
            is_due = size <= max(self._picked[path], SMALL_BYTES) or not self._rules.pick
        elif self._rules.pick or self.was_refused(path, status):
            return False
        elif self._is_decided:  # It may have appeared since.
            is_due = path not in self.waiting and (size <= SMALL_BYTES or not self._rules.is_output)
        else:
            return size <= SMALL_BYTES and self._fits_at_once(Room.for_copies([size]))
        return is_due and Disk.of(self._store).has_room_for(size)

    def was_refused(self, path: str, status: os.stat_result) -> bool:
        """Tell whether an earlier scan found this very file to be part of too much output."""
        return path in self._refused and self._refused[path] == stamp_of(status)

    def decide(self) -> Collection[str]:
        """Pick among the waiting files, and return those that `admits` will now let in."""
        earlier, new = dict[str, int](), dict[str, int]()
        for path, status in self.waiting.items():
            is_earlier = self.was_refused(path, status) and path not in self._forced
            (earlier if is_earlier else new)[path] = status.st_size
        if self._rules.pick:
            picked = self._rules.pick(new, Disk.of(self._store))
        else:
            picked = self._pick(earlier, new) if self.waiting or self._refused else ()
        self._picked = {path: self.waiting[path].st_size for path in picked}
        self._is_decided = True
        return self._picked

    def _pick(self, earlier: Sizes, new: Sizes) -> set[str]:
        """Serve the creator first, then the latest output, and last what was refused before."""
        (is_output, _, is_asked), disk = self._rules, Disk.of(self._store)
        output = {p: n for p, n in new.items() if is_output and is_output(p)}
        picked = disk.pick_creators({p: n for p, n in new.items() if p not in output})
        disk = disk.after([new[path] for path in picked])
        taken = set(output)
        if not disk.takes_output(output, is_asked=is_asked):
            taken = smallest_kinds(output, disk.modest)
        disk = disk.after([new[path] for path in taken])
        # The earlier ones stay listed, in case this save fails.
        refused = {p: stamp_of(self.waiting[p]) for p in (*earlier, *(output.keys() - taken))}
        if refused != self._refused:
            uncopied.keep(self._store, refused)
        if disk.takes_output(earlier, is_asked=is_asked):  # All or none, or each scan takes more.
            taken.update(earlier)
        return picked | taken

    @functools.cached_property
    def _refused(self) -> uncopied.Stamps:
        return uncopied.load(self._store)

    def _fits_at_once(self, needed: Room) -> bool:
        if self._at_once is None:
            self._at_once = Disk.of(self._store).spare
            if self._rules.is_output:
                self._at_once = self._at_once.part(_AT_ONCE_SHARE).at_most(_AT_ONCE_BYTES)
        if fits := self._at_once.holds(needed):
            self._at_once = self._at_once.less(needed)
        return fits
