"""The states that the agent's steps have left since the last checkpoint, and their thinning.

The next checkpoint empties this log. The creator's own changes are never in it: they become a
checkpoint before a step begins. But a long command's record may hold a file that the creator saved
while it ran, so it becomes a checkpoint if it has the only copy of anything that appeared then.
"""

import contextlib
from pathlib import Path
from typing import Literal

import msgspec

from studio.games.checkpoints.storage.log import JsonLines, Log
from studio.games.checkpoints.storage.objects import Objects
from studio.games.checkpoints.storage.trees import Snapshot, differences, is_folder

LONG_SECONDS = 1

Moment = Literal["during", "after_short", "after_long"]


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

        These are the last, and each long command's that has the only copy of a file's version.
        """
        records = list(filter(None, map(self._read, self._lines.backwards())))
        kept = records[:1]
        ends = [each for each in records[1:] if each.moment != "during"]
        earlier = [*(each.snapshot.tree for each in ends[1:]), base]
        for record, before in zip(ends, earlier, strict=False):
            if record.moment == "after_long":
                tree, later = record.snapshot.tree, kept[-1].snapshot.tree
                changes = differences(objects, before, tree)
                new = {path for path, entry in changes if entry and not is_folder(entry)}
                if new and any(path in new for path, _ in differences(objects, tree, later)):
                    kept.append(record)
        if len(kept) == 1 and kept[0].snapshot.tree == base:
            return []
        return kept[::-1]

    def _read(self, line: bytes) -> StepRecord | None:
        with contextlib.suppress(msgspec.DecodeError, UnicodeDecodeError):
            if (record := _DECODER.decode(line)).log_bytes == self._log.size:
                return record
        return None
