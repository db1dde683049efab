"""Works out from the log which changes were the creator's own."""

from collections.abc import Sequence

from studio.games.checkpoints.storage.log import Record, RewindRecord, Saved
from studio.games.checkpoints.storage.objects import Objects
from studio.games.checkpoints.storage.trees import (
    Snapshot,
    TreeEntry,
    differences,
    is_within,
    parents,
    read_omitted,
)

CreatorEdits = dict[str, TreeEntry | None]
"""Each path as the creator last left it; None if they deleted it."""


def creator_edits(
    objects: Objects, records: Sequence[Record], since: Saved, unsaved: tuple[Snapshot, Snapshot]
) -> CreatorEdits:
    """Work out what the creator did after a checkpoint.

    `unsaved` is the game before and after those of their changes that no checkpoint has yet.
    """
    edits: CreatorEdits = {}
    later = records[records.index(since) + 1 :]
    revisited = {record.target for record in later if isinstance(record, RewindRecord)}
    edits_at: dict[str, CreatorEdits] = {}
    previous = since.snapshot
    for record in later:
        if isinstance(record, RewindRecord):
            # What a rewind takes away is no longer theirs. What it brings back is theirs again.
            then = edits_at.get(record.target, {})
            for path, entry in differences(objects, previous.tree, record.snapshot.tree):
                if path in then:
                    edits[path] = then[path]
                elif path in edits and edits[path] != entry:
                    del edits[path]
        else:
            if record.by == "creator":
                edits |= _edits(objects, previous, record.snapshot)
            if record.checkpoint.id in revisited:
                edits_at[record.checkpoint.id] = dict(edits)
        previous = record.snapshot
    return edits | _edits(objects, *unsaved)


def _edits(objects: Objects, before: Snapshot, after: Snapshot) -> CreatorEdits:
    """List what changed, except folders that only began or ceased to be left out."""
    changed = dict(differences(objects, before.tree, after.tree))
    if not changed:
        return {}
    was_out, is_out = read_omitted(objects, before), read_omitted(objects, after)
    return {
        path: entry
        for path, entry in changed.items()
        if not is_within(path, is_out) and was_out.isdisjoint(parents(path))
    }
