"""Walks the game and stores what is new in it, as far as `intake` lets it."""

import operator
import os
import stat
import time
from collections.abc import Callable, Collection, Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple, NoReturn

import msgspec

from studio.files.folder import Folder
from studio.files.walk import MAX_DEPTH
from studio.games.checkpoints import exclusions
from studio.games.checkpoints.exclusions import DRAFT_PREFIX, Cause, IsInstalled, LeftOut, Selection
from studio.games.checkpoints.stamp_reader import FolderStamps, StampReader
from studio.games.checkpoints.storage import stat_cache
from studio.games.checkpoints.storage.intake import Intake, IntakeRules
from studio.games.checkpoints.storage.objects import Objects, id_of
from studio.games.checkpoints.storage.room import Disk, Room
from studio.games.checkpoints.storage.stat_cache import positions
from studio.games.checkpoints.storage.store_file import (
    Unsaveable,
    from_the_game,
    raise_unreadable,
    read_entry,
)
from studio.games.checkpoints.storage.trees import (
    Snapshot,
    TreeEntry,
    listing_row,
    write_paths,
    write_rows,
)
from studio.sandbox.host.protection import is_protected, is_quarantined

_OPENING_BYTES = 2**14  # To open a file takes as long as to read this much of it.


class Scan(NamedTuple):
    snapshot: Snapshot
    left_out: list[LeftOut]
    folders: Mapping[bytes, stat_cache.CachedFolder]


class ScanOptions(NamedTuple):
    forced: Collection[str] = ()
    """Paths that are stored whatever their size or name."""
    rules: IntakeRules = IntakeRules()
    is_for_step: bool = False
    """On a disk with no change times, takes a file of the same size and time as unchanged."""
    is_brief: bool = False
    """Trusts a folder's own times to show new names, which some network disks do not.

    A scan for a step does so anyway on a disk that is known to be local.
    """
    only: Collection[str] | None = None
    """The paths that may have changed. Files elsewhere are taken to be as they last were."""
    selection: Selection = exclusions.WHOLE


def scan(
    store: Path, objects: Objects, game: Folder, is_installed: IsInstalled, options: ScanOptions
) -> Scan:
    """Store the game's present state."""
    is_exact = stat_cache.has_change_time(game.own_status())
    is_settled = stat_cache.is_settled if is_exact else stat_cache.seems_settled
    cached = stat_cache.load(store) if is_exact or options.is_for_step else {}
    intake = Intake(store, options.rules, options.forced)
    new_walk = partial(_Walk, store, objects, is_installed, is_settled, intake)
    walk = new_walk(options, cached)
    tree = walk.folder(game, "", walk.stamps.read(game, ""))
    if picked := intake.decide():
        walk = new_walk(options._replace(only=picked, is_brief=True), walk.seen)
        tree = walk.folder(game, "", walk.stamps.read(game, ""))
    omitted = write_paths(objects, walk.by_rule + [each.path for each in walk.left_out])
    if options.forced:  # The next scan must find these left out again.
        stat_cache.forget(store)
    elif walk.seen != cached:
        stat_cache.keep(store, walk.seen)
    return Scan(Snapshot(tree, omitted), sorted(walk.left_out), walk.seen)


class _Walk:
    def __init__(
        self,
        store: Path,
        objects: Objects,
        is_installed: IsInstalled,
        is_settled: Callable[[os.stat_result, int], bool],
        intake: Intake,
        options: ScanOptions,
        seen_before: dict[bytes, stat_cache.CachedFolder],
    ) -> None:
        self._store, self._objects, self._is_installed = store, objects, is_installed
        self._options, self._forced, self._intake = options, options.forced, intake
        self._is_settled, self._began_ns = is_settled, time.time_ns()
        self._seen_before = seen_before
        self.seen: dict[bytes, stat_cache.CachedFolder] = {}
        self.by_rule: list[str] = []
        self.left_out: list[LeftOut] = []
        self._unstored: dict[str, dict[str, bytes]] = {}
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
        if self._options.selection.skips(path):
            self.by_rule.append(path)
        elif not prefix and is_protected(name) and not self._options.selection.only:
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
        elif size > limit and not Disk.of(self._store).spare.holds(Room.for_copies([size])):
            raise Unsaveable("no_room")
        if self._intake.admits(path, status):
            return read_entry(parent, name, status, self._objects.put, limit)
        if size <= limit and path not in self._forced and self._was_left_out(name, path, status):
            with from_the_game(), parent.open_file(name):  # To read it again would take long.
                self._wait(path, status)
        return read_entry(parent, name, status, partial(self._id_if_stored, path, status), limit)

    def _was_left_out(self, name: str, path: str, status: os.stat_result) -> bool:
        """Tell whether an earlier scan left out this very file."""
        if not stat.S_ISREG(status.st_mode):
            return False
        if self._intake.was_refused(path, status):
            return True
        if (prefix := path.removesuffix(name)) not in self._unstored:
            last = self._seen_before.get(os.fsencode(prefix))
            self._unstored[prefix] = last.left_out_stamps() if last else {}
        stamp = msgspec.msgpack.encode(stat_cache.stamp_of(status))
        return self._unstored[prefix].get(name) == stamp

    def _id_if_stored(self, path: str, status: os.stat_result, piece: bytes) -> str:
        if not self._objects.has(object_id := id_of(piece)):
            self._wait(path, status)
        return object_id

    def _wait(self, path: str, status: os.stat_result) -> NoReturn:
        self._intake.waiting[path] = status
        raise Unsaveable("no_room")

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
