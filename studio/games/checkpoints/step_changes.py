"""Finds the texts that a step has written, from its two scans. That is quicker than from trees."""

import codecs
import operator
import os
from collections.abc import Iterator
from typing import NamedTuple

from studio.games.checkpoints.diff import Change
from studio.games.checkpoints.scan import Scan
from studio.games.checkpoints.storage.objects import Objects
from studio.games.checkpoints.storage.stat_cache import CachedFolder, positions
from studio.games.checkpoints.storage.trees import TreeEntry, entry_in

_SMALL_PIECES, _MAX_FILES, _MAX_BYTES = 4, 200, 8 * 2**20
_UTF_16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


class ChangedBytes(NamedTuple):
    path: str
    old: bytes
    """Empty for a new file."""
    new: bytes


def written_files(before: Scan, after: Scan) -> list[Change]:
    """List the first files that were replaced, and with them the first that were added."""
    found: list[Change] = []
    for prefix, now in after.folders.items():
        then = before.folders.get(prefix)
        if not then or then.listing != now.listing:
            found += _written_in(prefix, then, now)
    found.sort(key=lambda each: not each.old)
    return found[:_MAX_FILES] if found and found[0].old else []


def changed_bytes(objects: Objects, changes: list[Change]) -> list[ChangedBytes]:
    """Read both sides of those changes that leave a small text."""

    def read(file: TreeEntry | None) -> bytes:
        is_small = file and file.kind == "file" and len(file.objects) <= _SMALL_PIECES
        data = b"".join(map(objects.get, file.objects)) if file and is_small else b""
        return b"" if b"\0" in data and not data.startswith(_UTF_16_MARKS) else data

    found, room = [], _MAX_BYTES
    for change in changes:
        if room > 0 and (new := read(change.new)):
            found.append(ChangedBytes(change.path, old := read(change.old), new))
            room -= len(old) + len(new)
    return found


def _written_in(prefix: bytes, then: CachedFolder | None, now: CachedFolder) -> Iterator[Change]:
    names, rows = now.names.split(b"\0"), now.row_list()
    old_rows, old_others = [b""] * len(rows), dict[bytes, TreeEntry | None]()
    if then:
        is_same = then.names == now.names
        old_rows = then.row_list() if is_same else then.stamps_and_rows(now.name_list())[1]
        old_names = names if is_same else then.names.split(b"\0")
        old_others = {old_names[at]: entry for at, entry in then.others.items()}
    for at in sorted({*positions(map(operator.ne, old_rows, rows)), *now.others}):
        old = entry_in(old_rows[at]) if old_rows[at] else old_others.get(names[at])
        new = entry_in(rows[at]) if rows[at] else now.others[at]
        if new and new.kind == "file" and new != old:
            yield Change(os.fsdecode(prefix + names[at]), old, new)
