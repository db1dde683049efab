"""A game's files as a tree of objects. Equal files always make the same tree.

A path is relative to the game, with "/" between names that are decoded as `os.fsdecode` does.
"""

import itertools
import operator
import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Literal, TypeGuard

import msgspec

from studio.games.checkpoints.storage.objects import Objects


class TreeEntry(msgspec.Struct, frozen=True, array_like=True, gc=False):
    kind: Literal["file", "link", "folder"]
    mode: int
    """The nine permission bits; 0 for a link."""
    objects: tuple[str, ...] = ()
    """A file's pieces in order, a link's target, or a folder's listing."""

    def alone(self) -> "TreeEntry":
        """Return this entry without a folder's contents."""
        return TreeEntry("folder", self.mode) if self.kind == "folder" else self


class Snapshot(msgspec.Struct, frozen=True):
    tree: str
    omitted: str
    """The object that lists every path that was there but left out; empty if there was none."""


Files = dict[str, TreeEntry]
"""Every path of a tree, each folder `alone`."""

_LISTING = msgspec.msgpack.Decoder(list[tuple[bytes, TreeEntry]])
_SHORT_LIST = 16
_ROWS = msgspec.msgpack.Decoder(list[msgspec.Raw])
_ROW = msgspec.msgpack.Decoder(tuple[bytes, TreeEntry])


def is_folder(entry: TreeEntry | None) -> TypeGuard[TreeEntry]:
    return entry is not None and entry.kind == "folder"


def parents(path: str) -> Iterator[str]:
    """Yield the folders above a path, nearest first, without the game itself."""
    while path := path.rpartition("/")[0]:
        yield path


def is_within(path: str, places: Collection[str]) -> bool:
    return path in places or any(parent in places for parent in parents(path))


def write_listing(objects: Objects, entries: Mapping[str, TreeEntry]) -> str:
    names = list(map(os.fsencode, entries))
    return write_rows(objects, names, list(map(listing_row, names, entries.values())))


def listing_row(name: bytes, entry: TreeEntry) -> bytes:
    return msgspec.msgpack.encode((name, entry))


def entry_in(row: bytes) -> TreeEntry:
    return _ROW.decode(row)[1]


def write_rows(objects: Objects, names: list[bytes], rows: list[bytes]) -> str:
    """Store a listing, given the row of each name. A name with an empty row is not in it."""
    if names != sorted(names):
        rows = [row for _, row in sorted(zip(names, rows, strict=True))]
    listing = list_header(len(rows) - rows.count(b"")) + b"".join(rows)
    return objects.put(listing, is_listing=True)


def list_header(length: int) -> bytes:
    """Return what MessagePack puts before the items of a list of this length."""
    if length < _SHORT_LIST:
        return bytes([0x90 + length])
    return b"\xdc" + length.to_bytes(2) if length < 2**16 else b"\xdd" + length.to_bytes(4)


def read_listing(objects: Objects, listing: str | None) -> dict[str, TreeEntry]:
    if listing is None:
        return {}
    return {os.fsdecode(name): entry for name, entry in _LISTING.decode(objects.get(listing))}


def listing_of(entry: TreeEntry | None) -> str | None:
    return entry.objects[0] if is_folder(entry) else None


def write_paths(objects: Objects, paths: Iterable[str]) -> str:
    data = b"\0".join(sorted(map(os.fsencode, paths)))
    return objects.put(data) if data else ""


def read_omitted(objects: Objects, snapshot: Snapshot) -> set[str]:
    return read_paths(objects, snapshot.omitted)


def read_paths(objects: Objects, listed: str) -> set[str]:
    return set(os.fsdecode(objects.get(listed)).split("\0")) if listed else set()


def differences(
    objects: Objects, before: str | None, after: str | None, prefix: str = ""
) -> Iterator[tuple[str, TreeEntry | None]]:
    """Yield each path that differs between two trees, with what it is afterwards."""
    if before == after:
        return
    old_entries, new_entries = _unlike_entries(objects, before, after)
    for name in old_entries | new_entries:
        old, new = old_entries.get(name), new_entries.get(name)
        if (old and old.alone()) != (new and new.alone()):
            yield prefix + name, new and new.alone()
        yield from differences(objects, listing_of(old), listing_of(new), f"{prefix}{name}/")


def _unlike_entries(
    objects: Objects, before: str | None, after: str | None
) -> tuple[dict[str, TreeEntry], dict[str, TreeEntry]]:
    """Read the entries of each of two listings that the other lacks. Only those are decoded."""
    if before is None or after is None:
        return read_listing(objects, before), read_listing(objects, after)
    both = [_ROWS.decode(objects.get(each)) for each in (before, after)]
    if len(both[0]) == len(both[1]):  # Most often, the same names are in the same places.
        is_unlike = list(map(operator.ne, *both))
        both = [list(itertools.compress(each, is_unlike)) for each in both]
    old, new = (set(map(bytes, each)) for each in both)
    rows = (sorted(map(_ROW.decode, each)) for each in (old - new, new - old))
    old_entries, new_entries = ({os.fsdecode(name): e for name, e in each} for each in rows)
    return old_entries, new_entries


def read_files(objects: Objects, tree: str) -> Files:
    return {path: entry for path, entry in differences(objects, None, tree) if entry}


def write_files(objects: Objects, files: Files) -> str:
    """Store these paths as a tree, without any whose parent is not a folder, and return its id."""
    inside: defaultdict[str, Files] = defaultdict(dict)
    for path in sorted(files, reverse=True):  # So a folder comes after all that it holds.
        entry = files[path]
        if entry.kind == "folder":
            entry = TreeEntry("folder", entry.mode, (write_listing(objects, inside[path]),))
        parent, _, name = path.rpartition("/")
        inside[parent][name] = entry
    return write_listing(objects, inside[""])


def with_changes(objects: Objects, tree: str, changes: Mapping[str, TreeEntry | None]) -> str:
    """Store a tree with some of its `differences` from another, and return its id."""
    entries = read_listing(objects, tree)
    inside: defaultdict[str, dict[str, TreeEntry | None]] = defaultdict(dict)
    for path, entry in changes.items():
        name, _, rest = path.partition("/")
        if rest:
            inside[name][rest] = entry
        elif entry is None:
            entries.pop(name, None)
        elif entry.kind == "folder":
            listing = listing_of(entries.get(name)) or write_listing(objects, {})
            entries[name] = TreeEntry("folder", entry.mode, (listing,))
        else:
            entries[name] = entry
    for name, inner in inside.items():
        if is_folder(folder := entries.get(name)):
            listing = with_changes(objects, folder.objects[0], inner)
            entries[name] = TreeEntry("folder", folder.mode, (listing,))
    return write_listing(objects, entries)


def objects_of(objects: Objects, snapshots: Iterable[Snapshot]) -> Iterator[str]:
    """Yield the id of every object that these snapshots need."""
    seen: set[str] = set()
    for snapshot in snapshots:
        yield snapshot.omitted
        listings = [snapshot.tree]
        while listings:
            if (listing := listings.pop()) not in seen:
                seen.add(listing)
                yield listing
                for _, entry in _LISTING.decode(objects.get(listing)):
                    if entry.kind == "folder":
                        listings += entry.objects
                    else:
                        yield from entry.objects
