"""The states that the agent's steps have left since the last checkpoint, and their thinning.

The next checkpoint empties this log. The creator's own changes are never in it: they become a
checkpoint before a step begins. But a command's record may hold a file that the creator saved while
it ran, so it becomes a checkpoint if it has the only copy of anything that appeared then.
"""

import contextlib
from pathlib import Path
from typing import Literal

import msgspec

from studio.games.checkpoints.storage.log import JsonLines, Log
from studio.games.checkpoints.storage.objects import Objects
from studio.games.checkpoints.storage.trees import Snapshot, TreeEntry, differences

Moment = Literal["during", "after_tool", "after_command"]
"""During a command, after a step that names its files, and after a command."""


class StepRecord(msgspec.Struct, frozen=True):
    snapshot: Snapshot
    moment: Moment
    created: str
    log_bytes: int
    """The length of the checkpoints' log at the time. Once that has grown, this record is spent."""


_DECODER = msgspec.json.Decoder(StepRecord)


class StepLog:
    """One game's step records, used under the store's lock."""

    def __init__(self, store: Path, log: Log) -> None:
        self._lines, self._log = JsonLines(store / "steps.jsonl"), log

    def last(self) -> StepRecord | None:
        return next(filter(None, map(self._read, self._lines.backwards())), None)

    def add(self, snapshot: Snapshot, moment: Moment, created: str) -> None:
        """Add a record. It outlives a kill, but is not flushed to the disk."""
        self._lines.add([StepRecord(snapshot, moment, created, self._log.size)], flush=False)

    def clear(self) -> None:
        self._lines.clear()

    def thinned(self, objects: Objects, base: str | None) -> list[StepRecord]:
        """List the records that must become checkpoints, oldest first. `base` is the tree before.

        These are the last, and each of a command's that has the only copy of a file's version.
        """
        records = list(filter(None, map(self._read, self._lines.backwards())))
        kept = records[:1]
        earlier = [*(each.snapshot.tree for each in records[2:]), base]
        for record, before in zip(records[1:], earlier, strict=False):
            later = kept[-1].snapshot.tree
            if record.moment != "after_tool" and _has_only_copy(objects, record, before, later):
                kept.append(record)
        if len(kept) == 1 and kept[0].snapshot.tree == base:
            return []
        return kept[::-1]

    def _read(self, line: bytes) -> StepRecord | None:
        with contextlib.suppress(msgspec.DecodeError, UnicodeDecodeError):
            if (record := _DECODER.decode(line)).log_bytes == self._log.size:
                return record
        return None


def _has_only_copy(objects: Objects, record: StepRecord, before: str | None, later: str) -> bool:
    """Tell whether a file's version is new in a record, and missing from the `later` tree.

    One that was caught while it grew, as a log does, is part of the later version.
    """
    tree = record.snapshot.tree
    new = {p: e for p, e in differences(objects, before, tree) if e and e.kind != "folder"}
    return bool(new) and any(
        path in new and not (record.moment == "during" and _begins_with(objects, entry, new[path]))
        for path, entry in differences(objects, tree, later)
    )


def _begins_with(objects: Objects, whole: TreeEntry | None, start: TreeEntry) -> bool:
    if whole is None or whole.kind != "file":
        return False
    pieces = whole.objects[: len(start.objects)]
    return b"".join(map(objects.get, pieces)).startswith(b"".join(map(objects.get, start.objects)))
