"""Walks the game and stores what is new in it.

A scan never takes the last of the disk. New files over 1 MiB are stored all together or not at all,
and those with which a command has left the disk low are not stored while it stays low.
"""

import operator
import os
import shutil
import stat
import time
from collections.abc import Callable, Collection, Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec

from studio.files.folder import Folder
from studio.files.walk import MAX_DEPTH
from studio.games.checkpoints import exclusions, left_out_owners
from studio.games.checkpoints.exclusions import DRAFT_PREFIX, Cause, IsInstalled, LeftOut
from studio.games.checkpoints.stamp_reader import FolderStamps, StampReader
from studio.games.checkpoints.storage import stat_cache
from studio.games.checkpoints.storage.objects import Objects, id_of
from studio.games.checkpoints.storage.stat_cache import positions
from studio.games.checkpoints.storage.store_file import Unsaveable, raise_unreadable, read_entry
from studio.games.checkpoints.storage.trees import (
    Snapshot,
    TreeEntry,
    listing_row,
    write_paths,
    write_rows,
)
from studio.sandbox.host.protection import is_protected, is_quarantined

SMALL_BYTES = 2**20
_OPENING_BYTES = 2**14  # To open a file takes as long as to read this much of it.
_RESERVE_BYTES = 256 * 2**20  # Left free by large files. Small ones may take all but an eighth.
_LOW_BYTES = 2**30  # With less than this free, a command that goes on writing is stopped.
_RESERVE_SHARE = 16  # On a small disk, the reserve is this part of it.
_LOW_SHARE = 4  # A small disk is low with less than this part of it free.
_ALLOWED_SHARE = 16  # On a low disk, the sandbox lets a command use this part of what is left.


class Scan(NamedTuple):
    snapshot: Snapshot
    left_out: list[LeftOut]
    folders: Mapping[bytes, stat_cache.CachedFolder]


class ScanOptions(NamedTuple):
    forced: Collection[str] = ()
    """Paths that are stored whatever their size or name."""
    only_large: Collection[str] | None = None
    """While a command runs, the new large files to store. The others may be half written."""
    is_for_step: bool = False
    """On a disk with no change times, takes a file of the same size and time as unchanged."""
    is_brief: bool = False
    """Trusts a folder's own times to show new names, which some network disks do not.

    A scan for a step does so anyway on a disk that is known to be local.
    """
    only: Collection[str] | None = None
    """The paths that may have changed. Files elsewhere are taken to be as they last were."""
    follows_command: bool = False
    """Whether a command may have written what is new."""


def scan(
    store: Path, objects: Objects, game: Folder, is_installed: IsInstalled, options: ScanOptions
) -> Scan:
    """Store the game's present state."""
    is_exact = stat_cache.has_change_time(game.own_status())
    is_settled = stat_cache.is_settled if is_exact else stat_cache.seems_settled
    cached = stat_cache.load(store) if is_exact or options.is_for_step else {}
    new_walk = partial(_Walk, store, objects, is_installed, is_settled, options)
    walk = new_walk(cached, stores_large=lambda _: False)
    tree = walk.folder(game, "", walk.stamps.read(game, ""))
    if walk.waiting and (stores_large := _pick_large(store, walk.waiting, options)):
        walk = new_walk(walk.seen, stores_large=stores_large)
        tree = walk.folder(game, "", walk.stamps.read(game, ""))
    omitted = write_paths(objects, walk.by_rule + [each.path for each in walk.left_out])
    if options.forced:  # The next scan must find these left out again.
        stat_cache.forget(store)
    elif walk.seen != cached:
        stat_cache.keep(store, walk.seen)
    return Scan(Snapshot(tree, omitted), sorted(walk.left_out), walk.seen)


def _pick_large(
    store: Path, waiting: Mapping[str, os.stat_result], options: ScanOptions
) -> Callable[[str], bool] | None:
    """Return a test of which large files to store, or None if none of the `waiting` is."""
    if options.only_large is not None:
        chosen = waiting.keys() & options.only_large
        size = sum(waiting[path].st_size for path in chosen)
        return chosen.__contains__ if size and not _would_be_low(store, size) else None
    runaway = _of_a_runaway(store, waiting, options)
    size = sum(waiting[path].st_size for path in waiting.keys() - runaway)
    return (lambda path: path not in runaway) if size and _has_room(store, size) else None


def _of_a_runaway(
    store: Path, waiting: Mapping[str, os.stat_result], options: ScanOptions
) -> set[str]:
    """Pick the agent's files among the `waiting`, if a command is stopped for writing so much."""
    owners, agents = left_out_owners.load(store), set()
    for path in waiting.keys() - options.forced:
        stamp = owners.get(os.fsencode(path), ())
        if stamp == stat_cache.stamp_of(waiting[path]) or (
            options.follows_command and stamp is not None
        ):
            agents.add(path)
    size = sum(waiting[path].st_size for path in agents)
    _, _, free = shutil.disk_usage(store)
    return agents if _would_be_low(store, size) and size > free // _ALLOWED_SHARE else set()


def _would_be_low(store: Path, size: int) -> bool:
    total, _, free = shutil.disk_usage(store)
    return free - size < min(_LOW_BYTES, total // _LOW_SHARE)


def _has_room(store: Path, size: int) -> bool:
    total, _, free = shutil.disk_usage(store)
    reserve = min(_RESERVE_BYTES, total // _RESERVE_SHARE)
    return free - size >= (reserve if size > SMALL_BYTES else reserve // 8)


class _Walk:
    def __init__(
        self,
        store: Path,
        objects: Objects,
        is_installed: IsInstalled,
        is_settled: Callable[[os.stat_result, int], bool],
        options: ScanOptions,
        seen_before: dict[bytes, stat_cache.CachedFolder],
        *,
        stores_large: Callable[[str], bool],
    ) -> None:
        self._store, self._objects, self._is_installed = store, objects, is_installed
        self._options, self._forced, self._stores_large = options, options.forced, stores_large
        self._is_settled, self._began_ns = is_settled, time.time_ns()
        self._seen_before = seen_before
        self.seen: dict[bytes, stat_cache.CachedFolder] = {}
        self.by_rule: list[str] = []
        self.left_out: list[LeftOut] = []
        self.waiting: dict[str, os.stat_result] = {}
        """The new files that were left out for now, or for lack of room."""
        self.stamps = StampReader(seen_before, options.only)

    def folder(self, folder: Folder, prefix: str, seen: FolderStamps) -> str:
        """Store a folder and return its listing's id.

        In an unchanged folder, no code here runs for each file.
        """
        names, own_stamp, stamps, statuses, rows = seen
        key, joined = os.fsencode(prefix), os.fsencode("\0".join(names))
        last = self._seen_before.get(key)
        found: dict[int, TreeEntry | None] = {}
        listing = None
        if last and last.names == joined and last.stamps == stamps:
            if last.others:
                found = {i: self._entry(folder, prefix, names[i], statuses[i]) for i in last.others}
            if found == last.others:
                listing = last.listing
                settled = [statuses[i] for i in found if self._can_trust(found[i], statuses[i])]
                cost = sum(status.st_size + _OPENING_BYTES for status in settled)
                # To note that these have settled takes as long as to read this many bytes.
                if cost <= len(last.rows):
                    if not self._options.is_for_step:  # A step would rewrite the cache for it.
                        last = msgspec.structs.replace(last, own_stamp=own_stamp)
                    self.seen[key] = last
                    return listing

        rows = rows or (last.rows_for(names, stamps) if last else [b""] * len(names))
        trusted, raw_names = rows.copy(), joined.split(b"\0")
        others: dict[int, TreeEntry | None] = {}
        for i in positions(map(operator.not_, rows)):
            entry = found[i] if i in found else self._entry(folder, prefix, names[i], statuses[i])
            if entry:
                rows[i] = listing_row(raw_names[i], entry)
            if self._can_trust(entry, statuses[i]):
                trusted[i] = rows[i]
            else:
                others[i] = entry
        listing = listing or write_rows(self._objects, raw_names, rows)
        self.seen[key] = stat_cache.CachedFolder(
            joined, stamps, msgspec.msgpack.encode(trusted), others, listing, own_stamp
        )
        return listing

    def _can_trust(self, entry: TreeEntry | None, status: os.stat_result) -> bool:
        if entry is None or entry.kind == "folder":
            return False
        return self._is_settled(status, self._began_ns)

    def _entry(
        self, parent: Folder, prefix: str, name: str, status: os.stat_result
    ) -> TreeEntry | None:
        """Store one name's content and return its entry, or None if it is left out."""
        path, is_folder = prefix + name, stat.S_ISDIR(status.st_mode)
        if not prefix and is_protected(name):
            if name.casefold() == "head":  # The sandbox guards it only beside git's other names.
                self._leave_out(path, "git_name", status)
        elif name.casefold() == ".git":
            self._leave_out(path, "repository", status)
        elif is_folder and name == exclusions.EDITOR_FOLDER and path not in self._forced:
            self._leave_out(path, "editor_data", status)
        elif (
            name.startswith(DRAFT_PREFIX)
            or is_quarantined(name)
            or (is_folder and self._is_installed(name, path) and path not in self._forced)
        ):
            self.by_rule.append(path)
        else:
            try:
                if not is_folder:
                    return self._file(parent, name, path, status)
                listing = self._inner(parent, name, path, status)
                return TreeEntry("folder", status.st_mode & 0o777, (listing,))
            except Unsaveable as problem:
                if not isinstance(problem.__cause__, FileNotFoundError):
                    self._leave_out(path, problem.cause, status)
        return None

    def _leave_out(self, path: str, cause: Cause, status: os.stat_result) -> None:
        if stat.S_ISLNK(status.st_mode):  # No mount can hold a link in place.
            cause = "special"
        self.left_out.append(LeftOut(path, cause, status.st_size, stat_cache.stamp_of(status)))

    def _file(self, parent: Folder, name: str, path: str, status: os.stat_result) -> TreeEntry:
        size, limit = status.st_size, exclusions.MAX_FILE_BYTES
        if path in self._forced:
            limit = max(limit, size)
        elif size > limit and shutil.disk_usage(self._store).free < size + _LOW_BYTES:
            raise Unsaveable("no_room")
        is_due = size <= SMALL_BYTES or self._stores_large(path)
        may_store = is_due and _has_room(self._store, size)
        put = self._objects.put if may_store else partial(self._id_if_stored, path, status)
        return read_entry(parent, name, status, put, limit)

    def _id_if_stored(self, path: str, status: os.stat_result, piece: bytes) -> str:
        if not self._objects.has(object_id := id_of(piece)):
            self.waiting[path] = status
            raise Unsaveable("no_room")
        return object_id

    def _inner(self, parent: Folder, name: str, path: str, status: os.stat_result) -> str:
        if path.count("/") >= MAX_DEPTH:
            raise Unsaveable("deep")
        prefix, options = f"{path}/", self._options
        stamp = stat_cache.stamp_of(status) if stat_cache.is_settled(status, self._began_ns) else ()
        last = self._seen_before.get(key := os.fsencode(prefix))
        has_same_names = bool(last and stamp and last.own_stamp == stamp) and (
            options.is_brief or (options.is_for_step and stat_cache.is_on_local_disk(status))
        )
        if last and has_same_names and not last.others and self.stamps.is_untouched(prefix):
            self.seen[key] = last
            return last.listing
        is_listed = False
        try:
            with parent.enter(name) as folder:
                seen = self.stamps.read(folder, prefix, stamp, has_same_names=has_same_names)
                is_listed = True
                return self.folder(folder, prefix, seen)
        except OSError as error:
            if is_listed:  # It is the store that has failed.
                raise
            raise_unreadable(error)
