"""Remembers how each file looked from outside, so that an unchanged one is not read again.

A stamp includes the change time, which no program can set back. It is trusted only if that time
was already past when the file was read; otherwise a second edit could share it. The cache is
only a shortcut: without it every file is read.

Windows, FAT and exFAT give no change time. There a checkpoint reads every file, and only the scans
around a step, which are many, go by the modification time as git does.
"""

import contextlib
import itertools
import operator
import os
import sys
import zlib
from collections.abc import Iterable
from pathlib import Path

import msgspec

from studio.games.checkpoints.storage.trees import TreeEntry

_IDENTITY = () if sys.platform == "win32" else ("st_ino",)  # ReFS's 128 bits cannot be encoded.
stamp_of = operator.attrgetter("st_mode", "st_size", "st_mtime_ns", "st_ctime_ns", *_IDENTITY)

_TICK_NS = 50_000_000  # Kernels date files by a clock that moves every 10 ms or sooner.
_COARSE_NS = 10_000_000  # FAT and exFAT count in such steps, and keep no true change time.
_FAT_TICK_NS = 2_050_000_000
_FILE = "file-stamps"  # Not "stamps": version 0.1.0 reads that, and knows no pending objects.
_STAMPS, _ROWS = msgspec.msgpack.Decoder(list[msgspec.Raw]), msgspec.msgpack.Decoder(list[bytes])


def has_change_time(status: os.stat_result) -> bool:
    # Windows gives the time of creation in its place.
    return sys.platform != "win32" and status.st_ctime_ns % _COARSE_NS != 0


def is_on_local_disk(status: os.stat_result) -> bool:
    """Tell whether this is known. Linux numbers network disks, and a few others, from 0."""
    return sys.platform == "linux" and os.major(status.st_dev) != 0


def is_settled(status: os.stat_result, now_ns: int) -> bool:
    """Tell whether any edit from now on must change the stamp."""
    return has_change_time(status) and status.st_ctime_ns < now_ns - _TICK_NS


def seems_settled(status: os.stat_result, now_ns: int) -> bool:
    """Tell whether an edit from now on must change the stamp, unless it sets the time back."""
    return status.st_mtime_ns < now_ns - _FAT_TICK_NS


class CachedFolder(msgspec.Struct, array_like=True, gc=False):
    """One folder as last scanned. What is per file stays encoded, and is compared that way."""

    names: bytes
    stamps: bytes
    rows: bytes
    """For each name, its row of the listing if the stamp vouches for it, and else nothing."""
    others: dict[int, TreeEntry | None]
    """By position, what was found for the rest: folders, fresh files and things left out."""
    listing: str
    own_stamp: tuple[int, ...]
    """The stamp of the folder itself, if it vouches for `names`, and else nothing."""

    def name_list(self) -> list[str]:
        return os.fsdecode(self.names).split("\0") if self.names else []

    def row_list(self) -> list[bytes]:
        return _ROWS.decode(self.rows)

    def stamps_and_rows(self, names: list[str]) -> tuple[list[msgspec.Raw], list[bytes]]:
        """Find the encoded stamp and the row of each name. A new name's are both empty."""
        stamps, rows = _STAMPS.decode(self.stamps), self.row_list()
        if os.fsencode("\0".join(names)) == self.names:
            return stamps, rows
        places = dict(zip(self.name_list(), itertools.count()))
        found = list(map(places.get, names, itertools.repeat(-1)))
        stamps.append(msgspec.Raw())
        rows.append(b"")
        return [stamps[at] for at in found], [rows[at] for at in found]

    def trusted_stamps(self) -> dict[str, bytes]:
        """Give the encoded stamp of each file that was stored, and whose stamp vouches for it."""
        names = self.name_list()
        stamps, rows = self.stamps_and_rows(names)
        return {names[at]: bytes(stamps[at]) for at in positions(rows)}

    def left_out_stamps(self) -> dict[str, bytes]:
        """Give the encoded stamp of each name that was left out."""
        if not (places := [at for at, entry in self.others.items() if entry is None]):
            return {}
        names, stamps = self.name_list(), _STAMPS.decode(self.stamps)
        return {names[at]: bytes(stamps[at]) for at in places}

    def rows_for(self, names: list[str], stamps: bytes) -> list[bytes]:
        """Find the row of each name whose stamp is as it was. The others get nothing."""
        old_stamps, rows = self.stamps_and_rows(names)
        for at in positions(map(operator.ne, old_stamps, _STAMPS.decode(stamps))):
            rows[at] = b""
        return rows


def positions(truths: Iterable[object]) -> list[int]:
    """List where the true ones are, with no Python code run for each."""
    return list(itertools.compress(itertools.count(), truths))


def load(store: Path) -> dict[bytes, CachedFolder]:
    with contextlib.suppress(OSError, msgspec.DecodeError):
        data = memoryview((store / _FILE).read_bytes())
        if data[:4] == zlib.crc32(data[4:]).to_bytes(4):
            return msgspec.msgpack.decode(data[4:], type=dict[bytes, CachedFolder])
    return {}


def keep(store: Path, folders: dict[bytes, CachedFolder]) -> None:
    """Write the cache, with a checksum that catches a write that was cut short."""
    data = msgspec.msgpack.encode(folders)
    try:
        # In place: ext4 starts writing to the disk when a file is emptied or renamed over.
        with open(store / _FILE, "r+b", opener=_open_or_create) as file:
            file.write(zlib.crc32(data).to_bytes(4))
            file.write(data)
            file.truncate()
    except OSError:
        forget(store)  # An older cache may name objects that are about to be dropped.


def _open_or_create(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_CREAT, 0o600)


def forget(store: Path) -> None:
    with contextlib.suppress(OSError):
        (store / _FILE).unlink()
