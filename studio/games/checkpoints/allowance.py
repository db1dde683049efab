"""Limits what is recorded at once during one command, since any such version may be kept for good.

Each file that was there at the start has a share of its own, so a command that keeps writing its
log does not use up that of the creator's painting. The new files of a folder have one between them.
"""

import dataclasses
import os
from collections import defaultdict
from collections.abc import Mapping

from studio.games.checkpoints.scan import SMALL_BYTES
from studio.games.checkpoints.storage.stat_cache import CachedFolder

# Records at first, the seconds that earn one more, and the bytes of large files.
_SHARE = (8, 10, 64 * 2**20)
_WHOLE = (100, 5, 256 * 2**20)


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

    def _share_of(self, path: str) -> str:
        above, slash, name = path.rpartition("/")
        if (prefix := above + slash) not in self._names:
            if (folder := self._at_start.get(os.fsencode(prefix))) is None:
                return self._share_of(above) if above else ""
            self._names[prefix] = set(folder.name_list())
        return path if name in self._names[prefix] else prefix
