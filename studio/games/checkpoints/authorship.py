"""Works out from the log which changes were the creator's own."""

from collections.abc import Sequence

from studio.games.checkpoints.log import Record, RewindRecord, Saved
from studio.games.checkpoints.objects import Objects
from studio.games.checkpoints.trees import (
    Snapshot,
    TreeEntry,
    differences,
    is_within,
    parents,
    read_omitted,
)

Handiwork = dict[str, TreeEntry | None]
"""Each path as the creator last left it; None if they deleted it."""


def handiwork(
    objects: Objects, records: Sequence[Record], since: Saved, present: Snapshot
) -> Handiwork:
    """What the creator did after a checkpoint. What is not saved yet counts as theirs."""
    mine: Handiwork = {}
    later = records[records.index(since) + 1 :]
    revisited = {record.target for record in later if isinstance(record, RewindRecord)}
    mine_at: dict[str, Handiwork] = {}
    previous = since.snapshot
    for record in later:
        if isinstance(record, RewindRecord):
            # What a rewind takes away is no longer theirs. What it brings back is theirs again.
            then = mine_at.get(record.target, {})
            for path, entry in differences(objects, previous.tree, record.snapshot.tree):
                if path in then:
                    mine[path] = then[path]
                elif path in mine and mine[path] != entry:
                    del mine[path]
        else:
            if record.by == "creator":
                mine |= _edits(objects, previous, record.snapshot)
            if record.checkpoint.id in revisited:
                mine_at[record.checkpoint.id] = dict(mine)
        previous = record.snapshot
    return mine | _edits(objects, previous, present)


def _edits(objects: Objects, before: Snapshot, after: Snapshot) -> Handiwork:
    """A folder that only began or ceased to be left out was not edited."""
    changed = dict(differences(objects, before.tree, after.tree))
    if not changed:
        return {}
    was_out, is_out = read_omitted(objects, before), read_omitted(objects, after)
    return {
        path: entry
        for path, entry in changed.items()
        if not is_within(path, is_out) and was_out.isdisjoint(parents(path))
    }
