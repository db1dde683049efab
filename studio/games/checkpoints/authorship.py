"""Works out from the log which changes were the creator's own."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from studio.games.checkpoints.step_log import LastingRecord
from studio.games.checkpoints.storage.log import Record, RewindRecord, Saved
from studio.games.checkpoints.storage.objects import Objects
from studio.games.checkpoints.storage.trees import (
    Snapshot,
    TreeEntry,
    differences,
    is_within,
    parents,
    read_omitted,
    read_paths,
)

CreatorEdits = dict[str, TreeEntry | None]
"""Each path as the creator last left it; None if they deleted it."""


class UnsureVersion(NamedTuple):
    """A file's version that appeared while a command ran, and may be a save of the creator's."""

    path: str
    entry: TreeEntry
    created: str
    """When the checkpoint that has it was made."""


def unsure_versions(
    objects: Objects, records: Sequence[Record], since: Saved, pending: Sequence[LastingRecord]
) -> list[UnsureVersion]:
    """List those since a checkpoint, by path and age, but none that the creator has replaced."""
    found: defaultdict[str, list[UnsureVersion]] = defaultdict(list)
    previous = since.snapshot.tree
    for record in _after(records, since):
        if isinstance(record, Saved) and (record.unsure or (found and record.by == "creator")):
            unsure = read_paths(objects, record.unsure)
            for path, entry in differences(objects, previous, record.snapshot.tree):
                if record.by == "creator" and entry:
                    found.pop(path, None)
                elif entry and path in unsure:
                    found[path].append(UnsureVersion(path, entry, record.checkpoint.created))
        previous = record.snapshot.tree
    for step, versions in pending:
        for path, entry in versions.items():
            found[path].append(UnsureVersion(path, entry, step.created))
    return [each for path in sorted(found) for each in found[path]]


def creator_edits(
    objects: Objects, records: Sequence[Record], since: Saved, unsaved: tuple[Snapshot, Snapshot]
) -> CreatorEdits:
    """Work out what the creator did after a checkpoint.

    `unsaved` is the game before and after those of their changes that no checkpoint has yet.
    """
    edits: CreatorEdits = {}
    later = _after(records, since)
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


def _after(records: Sequence[Record], since: Saved) -> list[Record]:
    later = records[records.index(since) + 1 :]
    return [each for each in later if not (isinstance(each, Saved) and each.is_aside)]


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
