"""Walks the game and stores what is new in it."""

import contextlib
import os
import stat
import time
from pathlib import Path
from typing import NamedTuple

import msgspec

from studio.files.folder import Folder
from studio.files.walk import MAX_DEPTH
from studio.games.checkpoints import exclusions, stat_cache
from studio.games.checkpoints.objects import Objects
from studio.games.checkpoints.store_file import Unsaveable, from_the_game, read_entry
from studio.games.checkpoints.trees import Snapshot, TreeEntry, write_listing, write_omitted
from studio.sandbox.host.protection import is_protected


class Scan(NamedTuple):
    snapshot: Snapshot
    unsaveable: list[str]
    """The part of what was left out that the creator would not expect."""


def scan(store: Path, objects: Objects, game: Folder, is_generated: exclusions.IsGenerated) -> Scan:
    """Store the game's present state. All that the result names is on the disk on return."""
    walk = _Walk(objects, stat_cache.load(store), is_generated)
    tree = walk.folder(game, "", *game.names_and_statuses())
    snapshot = Snapshot(tree, write_omitted(objects, walk.by_rule + walk.unsaveable))
    objects.flush()
    if walk.seen != walk.seen_before:
        stat_cache.keep(store, walk.seen)
    return Scan(snapshot, sorted(walk.unsaveable))


class _Walk:
    def __init__(
        self,
        objects: Objects,
        seen_before: dict[bytes, stat_cache.CachedFolder],
        is_generated: exclusions.IsGenerated,
    ) -> None:
        self._objects, self._is_generated = objects, is_generated
        self._began_ns = time.time_ns()
        self.seen_before = seen_before
        self.seen: dict[bytes, stat_cache.CachedFolder] = {}
        self.by_rule: list[str] = []
        self.unsaveable: list[str] = []

    def folder(
        self, folder: Folder, prefix: str, names: list[str], statuses: list[os.stat_result]
    ) -> str:
        """Store a folder and return its listing's id.

        In an unchanged folder, no code here runs for each file.
        """
        key, joined = os.fsencode(prefix), os.fsencode("\0".join(names))
        packed = msgspec.msgpack.encode(list(map(stat_cache.stamp_of, statuses)))
        last = self.seen_before.get(key)
        found: dict[int, TreeEntry | None] = {}
        if last and last.names == joined and last.stamps == packed:
            found = {i: self._entry(folder, prefix, names[i], statuses[i]) for i in last.others}
            has_newly_settled = any(self._can_trust(found[i], statuses[i]) for i in found)
            if found == last.others and not has_newly_settled:
                self.seen[key] = last
                return last.listing

        known = last.settled_by_name() if last else {}
        entries: dict[str, TreeEntry] = {}
        settled: list[TreeEntry | None] = [None] * len(names)
        others: dict[int, TreeEntry | None] = {}
        for index, (name, status) in enumerate(zip(names, statuses, strict=True)):
            if index in found:
                entry = found[index]
            elif name in known and known[name][0] == stat_cache.stamp_of(status):
                entry = known[name][1]
            else:
                entry = self._entry(folder, prefix, name, status)
            if entry:
                entries[name] = entry
            if self._can_trust(entry, status):
                settled[index] = entry
            else:
                others[index] = entry
        listing = write_listing(self._objects, entries)
        vouched_for = msgspec.msgpack.encode(settled)
        self.seen[key] = stat_cache.CachedFolder(joined, packed, vouched_for, others, listing)
        return listing

    def _can_trust(self, entry: TreeEntry | None, status: os.stat_result) -> bool:
        if entry is None or entry.kind == "folder":
            return False
        return stat_cache.is_settled(status, self._began_ns)

    def _entry(
        self, parent: Folder, prefix: str, name: str, status: os.stat_result
    ) -> TreeEntry | None:
        """Store one name's content and return its entry, or None if it is left out."""
        if not prefix and is_protected(name):
            return None
        path, is_folder = prefix + name, stat.S_ISDIR(status.st_mode)
        if exclusions.is_never_saved(name) or (
            is_folder and self._is_generated(parent, name, path)
        ):
            self.by_rule.append(path)
            return None
        try:
            if is_folder:
                return TreeEntry(
                    "folder", status.st_mode & 0o777, (self._inner(parent, name, path),)
                )
            return read_entry(self._objects, parent, name, status)
        except Unsaveable as problem:
            if not isinstance(problem.__cause__, FileNotFoundError):
                self.unsaveable.append(path)
            return None

    def _inner(self, parent: Folder, name: str, path: str) -> str:
        if path.count("/") >= MAX_DEPTH:
            raise Unsaveable
        with contextlib.ExitStack() as stack:
            with from_the_game():
                folder = stack.enter_context(parent.enter(name))
                names, statuses = folder.names_and_statuses()
            return self.folder(folder, f"{path}/", names, statuses)
