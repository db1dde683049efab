"""Reads the names and stamps in a folder for a scan, with as few system calls as will do.

A file that is not looked at keeps its old stamp in the cache, so the next whole scan finds a change
to it.
"""

import operator
import os
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import msgspec

from studio.files.folder import Folder
from studio.games.checkpoints.storage import stat_cache
from studio.games.checkpoints.storage.stat_cache import CachedFolder, positions
from studio.games.checkpoints.storage.trees import is_within, list_header, parents

_LARGE = 200  # Names in one folder, and in each batch of such a folder.


class FolderStamps(NamedTuple):
    names: list[str]
    own_stamp: tuple[int, ...]
    """The folder's own, if it vouches for `names`."""
    stamps: bytes
    statuses: Sequence[os.stat_result] | Mapping[int, os.stat_result]
    """By position, of the names that were looked at."""
    rows: list[bytes] | None = None
    """The cached row of each of the others, unless all were looked at."""


class StampReader:
    """Looks at every file, or at `only` some paths and all that is in them."""

    def __init__(self, cached: Mapping[bytes, CachedFolder], only: Collection[str] | None) -> None:
        self._cached, self._is_partial, self._whole = cached, only is not None, set(only or ())
        self._touched: defaultdict[str, set[str]] = defaultdict(set)
        for path in self._whole.union(*map(parents, self._whole)):
            above, slash, name = path.rpartition("/")
            self._touched[above + slash].add(name)

    def is_untouched(self, prefix: str) -> bool:
        return self._may_skip_in(prefix) and prefix not in self._touched

    def read(
        self,
        folder: Folder,
        prefix: str,
        own_stamp: tuple[int, ...] = (),
        *,
        has_same_names: bool = False,
    ) -> FolderStamps:
        last = self._cached.get(os.fsencode(prefix))
        names = last.name_list() if last else []
        if last and self._may_skip_in(prefix):
            touched = self._touched.get(prefix, set())
            there = {name for name in touched if _is_there(folder, name)}
            # The disk may take a name in another case, or in another form of Unicode.
            if there != touched.intersection(names) or (touched and not there):
                names, has_same_names = sorted(folder.names()), True
                if not there.issubset(names):
                    touched = set(names)
                    self._whole.update(prefix + name for name in names)
            if found := _read_some(folder, last, names, touched):
                return found._replace(own_stamp=own_stamp) if has_same_names else found
        if not has_same_names:
            listed = folder.names()
            if len(listed) != len(names) or not set(names).issuperset(listed):
                names = sorted(listed)
        is_large = last and len(names) >= _LARGE + 4 * len(last.others)
        if last and is_large and (found := _read_in_batches(folder, last, names)):
            return found._replace(own_stamp=own_stamp)
        names, statuses = folder.names_and_statuses(names)
        stamps = msgspec.msgpack.encode(list(map(stat_cache.stamp_of, statuses)))
        return FolderStamps(names, own_stamp, stamps, statuses)

    def _may_skip_in(self, prefix: str) -> bool:
        return self._is_partial and not is_within(prefix[:-1], self._whole)


def _is_there(folder: Folder, name: str) -> bool:
    try:
        return folder.status(name) is not None
    except OSError:  # A tool may be given a name that no file can have.
        return False


def _read_in_batches(folder: Folder, last: CachedFolder, names: list[str]) -> FolderStamps | None:
    """Look at every name, and keep the status only of those that the cache cannot vouch for.

    Holding thousands of statuses at once is slower. Returns None if a name is gone.
    """
    parts = [list_header(len(names))]
    for start in range(0, len(names), _LARGE):
        there, some = folder.names_and_statuses(asked := names[start : start + _LARGE])
        if there != asked:
            return None
        encoded = msgspec.msgpack.encode(list(map(stat_cache.stamp_of, some)))
        parts.append(encoded.removeprefix(list_header(len(some))))
    stamps = b"".join(parts)
    if stamps != last.stamps or os.fsencode("\0".join(names)) != last.names:
        stale = positions(map(operator.not_, last.rows_for(names, stamps)))
        return _read_some(folder, last, names, {names[at] for at in stale})
    statuses = {at: status for at in last.others if (status := folder.status(names[at]))}
    return FolderStamps(names, (), stamps, statuses) if len(statuses) == len(last.others) else None


def _read_some(
    folder: Folder, last: CachedFolder, names: list[str], touched: set[str]
) -> FolderStamps | None:
    """Look at the touched names, and those that the cache cannot vouch for. None if one is gone."""
    stamps, rows = last.stamps_and_rows(names)
    statuses = {}
    for at in positions(map(operator.not_, rows)) + positions(map(touched.__contains__, names)):
        if (status := folder.status(names[at])) is None:
            return None
        statuses[at], rows[at] = status, b""
        stamps[at] = msgspec.Raw(msgspec.msgpack.encode(stat_cache.stamp_of(status)))
    return FolderStamps(names, (), msgspec.msgpack.encode(stamps), statuses, rows)
