"""The checkpoints of a folder or file that is no game, and that was opened to an agent.

Each has a store like a game's, with a file in it that says what it is of. Every function blocks.
"""

import hashlib
import os
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec

from studio.base.config.config_files import write_whole
from studio.base.paths import data_folder
from studio.files.walk import WalkEntry, walk
from studio.games.checkpoints import Checkpoint, Checkpoints, TimelineEntry
from studio.games.checkpoints.exclusions import MAX_PLACE_BYTES, MAX_PLACE_FILES, Cause, Selection
from studio.games.checkpoints.storage.log import RewindRecord
from studio.games.checkpoints.storage.store import MAY_LIST
from studio.games.library import Game
from studio.runtimes.detect import is_installed

VERSION = 1
LABEL = "Changed by the agent"
_PREFIX, _FILE = "outside-", "place.json"


class Place(NamedTuple):
    path: Path
    is_file: bool
    skipped: frozenset[str] = frozenset()
    """Paths in it that no run can change, or that a game's own checkpoints hold."""

    @property
    def folder(self) -> Path:
        """What the paths in its checkpoints are relative to."""
        return self.path.parent if self.is_file else self.path

    @property
    def store(self) -> Path:
        digest = hashlib.sha256(os.fsencode(self.path) + bytes([self.is_file])).hexdigest()
        return data_folder("checkpoints") / f"{_PREFIX}{digest[:16]}"

    @property
    def selection(self) -> Selection:
        return Selection(self.path.name if self.is_file else None, self.skipped)

    def checkpoints(self) -> Checkpoints:
        return Checkpoints(Game(self.store.name, self.folder, 0), is_installed, self.selection)

    def why_unsaved(self) -> Cause | None:
        """Tell why it cannot be saved at all, if so. It stops counting at the limits."""

        def skip(found: WalkEntry) -> bool:
            is_cache = found.is_folder and is_installed(found.name, found.path)
            return is_cache or found.name == ".git" or found.path in self.skipped

        size = 0
        try:
            if self.folder.stat().st_mode & MAY_LIST != MAY_LIST:
                return "unreadable"
            for count, found in enumerate(() if self.is_file else walk(self.path, skip), 1):
                size += found.status.st_size
                if count > MAX_PLACE_FILES or size > MAX_PLACE_BYTES:
                    return "large_place"
        except OSError:
            return "unreadable"
        return None


class OutsideChange(NamedTuple):
    """One step of an agent's in a place, or one rewind of the place."""

    place: Place
    created: str
    is_rewind: bool
    paths: list[str]
    before: str
    """The id of the checkpoint to go back to."""


class _Stored(msgspec.Struct):
    """Paths are bytes, as a name on disk need not be text."""

    version: int
    path: bytes
    is_file: bool
    skipped: list[bytes]
    games: list[str]


def note_opened(place: Place, game: Game) -> None:
    """Note in a place's store what it is of, and that this game's agent can change it."""
    earlier = _read(place.store)
    games = sorted({game.id, *(earlier.games if earlier else ())})
    skipped = sorted(map(os.fsencode, place.skipped))
    now = _Stored(VERSION, os.fsencode(place.path), place.is_file, skipped, games)
    if now != earlier:
        write_whole(place.store / _FILE, msgspec.json.encode(now))


def place_stored_in(store: Path) -> Place | None:
    found = _read(store)
    return _place(found) if found else None


def stored_places(opened_to: Game | None = None) -> list[Place]:
    """List the places that have a store and are still there, or only those of one game's agent."""
    stored = filter(None, map(_read, data_folder("checkpoints").glob(f"{_PREFIX}*")))
    places = (_place(each) for each in stored if not opened_to or opened_to.id in each.games)
    return [each for each in places if _is_real_folder(each.folder)]


def changes_in(places: Collection[Place]) -> list[OutsideChange]:
    """List what has been changed in these places, newest first. Raises StudioError."""
    found = [change for place in places for change in _changes(place)]
    return sorted(found, key=lambda each: each.created)[::-1]


def _changes(place: Place) -> Iterator[OutsideChange]:
    checkpoints = place.checkpoints()
    checkpoints.save_steps(LABEL)  # A kill may have cut the last one short.
    saved: dict[str, Checkpoint] = {}
    last_id, last_tree = "", ""
    for record in checkpoints.records():
        if isinstance(record, RewindRecord):
            made, before, is_listed = saved.get(record.undo), record.undo, True
        else:
            made = saved[record.checkpoint.id] = record.checkpoint
            before, is_listed, last_id = last_id, record.by == "agent", made.id
        if made and before and is_listed:
            after = msgspec.structs.replace(made, content=record.snapshot.tree)
            changes = checkpoints.changes(TimelineEntry(after, last_tree))
            if paths := [each.path for each in changes]:
                is_rewind = isinstance(record, RewindRecord)
                yield OutsideChange(place, made.created, is_rewind, paths, before)
        last_tree = record.snapshot.tree


def _is_real_folder(path: Path) -> bool:
    """Tell whether a folder is there. A link in its place could lead a rewind anywhere."""
    return os.path.isdir(path) and Path(os.path.realpath(path)) == path


def _read(store: Path) -> _Stored | None:
    try:
        found = msgspec.json.decode((store / _FILE).read_bytes(), type=_Stored)
    except (OSError, msgspec.DecodeError):
        return None
    return found if found.version == VERSION else None


def _place(stored: _Stored) -> Place:
    skipped = frozenset(map(os.fsdecode, stored.skipped))
    return Place(Path(os.fsdecode(stored.path)), stored.is_file, skipped)
