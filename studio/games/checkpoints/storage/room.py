"""Measures the store's disk, and picks which new files are copied to it.

A copy costs whole blocks and an inode for each piece, so many tiny files count for what they take.
"""

import os
import re
import shutil
import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from studio.games.checkpoints.storage.store_file import PIECE_BYTES

SMALL_BYTES = 2**20
MAX_OUTPUT_BYTES = 2**30  # More from one command is copied only if the creator asks.

_BLOCK_BYTES = 4096
_MODEST_BYTES = 64 * 2**20
_MODEST_SHARE = 32  # Half of what the sandbox lets a command write on a disk that is low.
_RESERVE_BYTES = 2**30  # With less than this free, the sandbox stops a command that writes.
_RESERVE_INODES = 2**14
_RESERVE_SHARE = 4  # On a small disk, the reserve is this part of it.
_CREATORS_MARGIN_SHARE = 4  # The creator's files leave this part of the reserve free,
_LAST_MARGIN_SHARE = 32  # and their small ones this part.
_NUMBER = re.compile(r"\d+")

Sizes = Mapping[str, int]


class Room(NamedTuple):
    """An amount of a disk."""

    size: int
    inodes: int

    @classmethod
    def for_copies(cls, sizes: Collection[int]) -> "Room":
        return cls(sum(map(in_blocks, sizes)), sum(-(-size // PIECE_BYTES) for size in sizes))

    def holds(self, other: "Room") -> bool:
        return other.size <= self.size and other.inodes <= self.inodes

    def less(self, other: "Room") -> "Room":
        return Room(max(0, self.size - other.size), max(0, self.inodes - other.inodes))

    def part(self, share: int) -> "Room":
        return Room(self.size // share, self.inodes // share)

    def at_most(self, size: int) -> "Room":
        return Room(min(self.size, size), self.inodes)


class Disk(NamedTuple):
    free: Room
    reserve: Room

    @classmethod
    def of(cls, store: Path) -> "Disk":
        total, _, free = shutil.disk_usage(store)
        inodes = free_inodes = sys.maxsize
        if sys.platform != "win32" and (status := os.statvfs(store)).f_files:  # Btrfs counts none.
            inodes, free_inodes = status.f_files, status.f_favail
        part = Room(total, inodes).part(_RESERVE_SHARE)
        reserve = Room(min(part.size, _RESERVE_BYTES), min(part.inodes, _RESERVE_INODES))
        return cls(Room(free, free_inodes), reserve)

    @property
    def spare(self) -> Room:
        """What is free beyond the reserve."""
        return self.free.less(self.reserve)

    @property
    def modest(self) -> Room:
        """What may be copied however low the disk is, so that work goes on and saves are kept."""
        return self.free.part(_MODEST_SHARE).at_most(_MODEST_BYTES)

    def has_room_for(self, size: int) -> bool:
        """Tell whether one more file may be copied, whoever made it."""
        share = _CREATORS_MARGIN_SHARE if size > SMALL_BYTES else _LAST_MARGIN_SHARE
        return self.free.less(self.reserve.part(share)).holds(Room.for_copies([size]))

    def takes_output(self, sizes: Sizes, *, is_asked: bool) -> bool:
        """Tell whether all of these files of a command's may be copied."""
        spare = self.spare if is_asked else self.spare.at_most(MAX_OUTPUT_BYTES)
        needed = Room.for_copies(sizes.values())
        return spare.holds(needed) or self.modest.holds(needed)

    def pick_creators(self, sizes: Sizes) -> set[str]:
        """Pick all of the creator's new files if they fit, and else some of the small ones."""
        room = self.free.less(self.reserve.part(_CREATORS_MARGIN_SHARE))
        if room.holds(Room.for_copies(sizes.values())):
            return set(sizes)
        small = {path: size for path, size in sizes.items() if size <= SMALL_BYTES}
        return smallest_kinds(small, self.free.less(self.reserve.part(_LAST_MARGIN_SHARE)).part(2))

    def after(self, sizes: Collection[int]) -> "Disk":
        """Return the disk as it will be once files of these sizes are copied."""
        return self._replace(free=self.free.less(Room.for_copies(sizes)))


def in_blocks(size: int) -> int:
    return -(-size // _BLOCK_BYTES) * _BLOCK_BYTES


def kind_of(path: str) -> str:
    """Name the group of files with this one's ending, in its folder at the top of the game."""
    top, slash, _ = path.partition("/")
    return f"{_without_numbers(top) if slash else ''}/*{os.path.splitext(path)[1]}"


def smallest_kinds(sizes: Sizes, room: Room) -> set[str]:
    """Pick the files that are least like a runaway's output, as far as they fit.

    First come whole kinds, smallest first. Of the rest, so do the groups whose paths differ only in
    their numbers: `frames/cover.png` does not share the fate of `frames/1.png` and all after it.
    """
    picked: set[str] = set()
    for key in (kind_of, _without_numbers):
        groups = _grouped(sizes.keys() - picked, key)
        for needed, paths in sorted((Room.for_copies([sizes[p] for p in g]), g) for g in groups):
            if room.holds(needed):
                room = room.less(needed)
                picked.update(paths)
    return picked


def _without_numbers(path: str) -> str:
    return _NUMBER.sub("0", path)


def _grouped(paths: Iterable[str], key: Callable[[str], str]) -> Iterable[list[str]]:
    groups = defaultdict[str, list[str]](list)
    for path in paths:
        groups[key(path)].append(path)
    return groups.values()
