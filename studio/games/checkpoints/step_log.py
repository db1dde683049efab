"""The states that steps have left since the last checkpoint, and their thinning.

The next checkpoint empties these logs. The creator's own changes become a checkpoint before a step
begins. But a command's record may hold a file that the creator saved while it ran, so it becomes a
checkpoint if it has the only copy of anything that appeared then.
"""

import contextlib
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from studio.games.checkpoints.storage.log import JsonLines, Log
from studio.games.checkpoints.storage.objects import Objects
from studio.games.checkpoints.storage.trees import Files, Snapshot, TreeEntry, differences

Moment = Literal["during", "after_tool", "after_command", "after_server"]
"""During a command, after a step that names its files, after a command, and after a dev server
alone has changed the game."""

_OF_COMMANDS = ("during", "after_command")


class StepRecord(msgspec.Struct, frozen=True):
    snapshot: Snapshot
    moment: Moment
    created: str
    log_bytes: int
    """The length of the checkpoints' log at the time. Once that has grown, this record is spent."""
    before: str | None = None
    """For a record that is kept aside, the tree without the changes that it is for."""


class LastingRecord(NamedTuple):
    record: StepRecord
    unsure: Files
    """Its files' versions that appeared while a command ran."""


_DECODER = msgspec.json.Decoder(StepRecord)


class StepLog:
    """One game's step records, used under the store's lock."""

    def __init__(self, path: Path, log: Log) -> None:
        self._lines, self._log = JsonLines(path), log

    def last(self) -> StepRecord | None:
        return next(filter(None, map(self._read, self._lines.backwards())), None)

    def add(
        self, snapshot: Snapshot, moment: Moment, created: str, before: str | None = None
    ) -> None:
        """Add a record. It outlives a kill, but is not flushed to the disk."""
        record = StepRecord(snapshot, moment, created, self._log.size, before)
        self._lines.add([record], flush=False)

    def clear(self) -> None:
        self._lines.clear()

    def thinned(self, objects: Objects, base: str | None) -> list[LastingRecord]:
        """List the records that must become checkpoints, oldest first. `base` is the tree before.

        These are the last, and each of a command's that has the only copy of a file's version.
        """
        records, kept = self._newest_first(), list[LastingRecord]()
        earlier = [*(each.snapshot.tree for each in records[1:]), base]
        for record, before in zip(records, earlier, strict=False):
            tree, new = record.snapshot.tree, {}
            if record.moment in _OF_COMMANDS:
                new = _new_files(objects, before, tree)
            replaced = _replaced(objects, tree, new, kept[-1].record.snapshot.tree) if kept else {}
            if not kept or _has_only_copy(objects, record, new, replaced):
                kept.append(LastingRecord(record, new))
            else:
                kept[-1].unsure.update({path: new[path] for path in new.keys() - replaced})
        if len(kept) == 1 and kept[0].record.snapshot.tree == base:
            return []
        return kept[::-1]

    def only_copies(self, objects: Objects, later: str) -> list[StepRecord]:
        """List the records aside that have a version which `later` lacks, oldest first."""
        kept = []
        for record in self._newest_first():
            new = _new_files(objects, record.before, tree := record.snapshot.tree)
            if _has_only_copy(objects, record, new, _replaced(objects, tree, new, later)):
                kept.append(record)
                later = tree
        return kept[::-1]

    def _newest_first(self) -> list[StepRecord]:
        return list(filter(None, map(self._read, self._lines.backwards())))

    def _read(self, line: bytes) -> StepRecord | None:
        with contextlib.suppress(msgspec.DecodeError, UnicodeDecodeError):
            if (record := _DECODER.decode(line)).log_bytes == self._log.size:
                return record
        return None


def _new_files(objects: Objects, before: str | None, after: str) -> Files:
    return {p: e for p, e in differences(objects, before, after) if e and e.kind != "folder"}


def _replaced(objects: Objects, tree: str, new: Files, later: str) -> dict[str, TreeEntry | None]:
    """Find what the `later` tree has in place of a tree's `new` files, where it differs."""
    return {p: e for p, e in differences(objects, tree, later) if p in new} if new else {}


def _has_only_copy(
    objects: Objects, record: StepRecord, new: Files, replaced: dict[str, TreeEntry | None]
) -> bool:
    """Tell whether one of a record's `new` versions would be lost without it.

    One that was caught while it grew, as a log does, is part of the later version.
    """
    return any(
        not (record.moment == "during" and _begins_with(objects, entry, new[path]))
        for path, entry in replaced.items()
    )


def _begins_with(objects: Objects, whole: TreeEntry | None, start: TreeEntry) -> bool:
    if whole is None or whole.kind != "file" or len(whole.objects) < len(start.objects):
        return False
    pairs = zip(whole.objects, start.objects, strict=False)
    return all(
        one == other or objects.get(one).startswith(objects.get(other)) for one, other in pairs
    )
