"""Limits what is recorded during one command, since any such version may be kept for good.

Each file that was there at the start has a share of its own, so a command that keeps writing its
log does not use up that of the creator's painting. The new files of a folder have one between them.
Large files, small files and the lists of names each have a budget, and cannot spend another's.
"""

import dataclasses
import os
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping

from studio.games.checkpoints.storage.room import SMALL_BYTES, Disk, Room, Sizes, in_blocks, kind_of
from studio.games.checkpoints.storage.stat_cache import CachedFolder

# Records at first, the seconds that earn one more, and the bytes of large files.
_SHARE = (8, 10, 64 * 2**20)
_WHOLE = (100, 5, 256 * 2**20)
# The parts of the budget for small files that one share, and one kind of file, may spend.
_SHARES_PART, _KINDS_PART = 8, 2


@dataclasses.dataclass
class _Spent:
    records: int = 0
    size: int = 0

    def is_within(self, limits: tuple[int, int, int], seconds: float) -> bool:
        return self.records < limits[0] + seconds // limits[1] and self.size < limits[2]


class Allowance:
    def __init__(self, at_start: Mapping[bytes, CachedFolder]) -> None:
        self._at_start = at_start
        self._names: dict[str, set[str]] = {}
        self._shares: defaultdict[str, _Spent] = defaultdict(_Spent)
        self._whole = _Spent()
        self._budget: Room | None = None
        self._small = Counter[tuple[str, ...]]()
        self._small_files = self._other_bytes = 0

    @property
    def is_spent(self) -> bool:
        """Whether the records' own lists of names have passed their budget. Then none is made."""
        return self._budget is not None and self._other_bytes > self._budget.size

    def note_written(self, size: int) -> None:
        """Count all that a record has added to the store."""
        self._other_bytes += size

    def pick(self, finished: Collection[str], sizes: Sizes, disk: Disk) -> set[str]:
        """Pick the new files to copy: small ones within the budget, and the `finished` large ones.

        The other large ones may be half written.
        """
        picked = self._pick_small({p: n for p, n in sizes.items() if n <= SMALL_BYTES}, disk)
        large = {path: sizes[path] for path in finished if sizes.get(path, 0) > SMALL_BYTES}
        if disk.spare.holds(Room.for_copies(large.values())):
            picked.update(large)
        self._other_bytes -= sum(sizes[path] for path in picked)
        return picked

    def covers(self, path: str, seconds: float) -> bool:
        """Tell whether a path may be recorded, this long after the start."""
        share = self._shares[self._share_of(path)]
        return share.is_within(_SHARE, seconds) and self._whole.is_within(_WHOLE, seconds)

    def take(self, sizes: Mapping[str, int], seconds: float) -> set[str]:
        """Pick the files for one record, smallest first, and count them as spent."""
        taken = set()
        for path in sorted(sizes, key=sizes.__getitem__):
            if self.covers(path, seconds):
                taken.add(path)
                for spent in (self._shares[self._share_of(path)], self._whole):
                    spent.size += sizes[path] * (sizes[path] > SMALL_BYTES)
        for share in set(map(self._share_of, taken)):
            self._shares[share].records += 1
        self._whole.records += bool(taken)
        return taken

    def _pick_small(self, sizes: Sizes, disk: Disk) -> set[str]:
        budget = self._budget = self._budget or disk.modest
        picked, parts = set(), (1, _KINDS_PART, _SHARES_PART)
        for path in sorted(sizes, key=sizes.__getitem__):
            if self._small_files >= budget.inodes:
                break
            kind = kind_of(path)
            accounts = ((), (kind,), (kind, self._share_of(path)))
            spent = map(self._small.__getitem__, accounts)
            if all(size * part < budget.size for size, part in zip(spent, parts, strict=True)):
                picked.add(path)
                self._small_files += 1
                self._small.update(dict.fromkeys(accounts, in_blocks(sizes[path])))
        return picked

    def _share_of(self, path: str) -> str:
        above, slash, name = path.rpartition("/")
        if (prefix := above + slash) not in self._names:
            if (folder := self._at_start.get(os.fsencode(prefix))) is None:
                return self._share_of(above) if above else ""
            self._names[prefix] = set(folder.name_list())
        return path if name in self._names[prefix] else prefix
