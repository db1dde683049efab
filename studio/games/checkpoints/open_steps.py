"""Marks the steps of the agent's that are running, in a way that outlives a kill.

Each has two files in `running/`: a note, and a lock that its studio holds. The note's modification
time is the last moment at which that studio was known to be alive. Files are made and removed under
the store's lock.
"""

import contextlib
import os
import time
from pathlib import Path
from typing import NamedTuple

import msgspec

from studio.base.locks import FileLock
from studio.base.paths import OPEN_STEPS

LOCK = ".lock"


class Scope(NamedTuple):
    """What a step can change, if that is not every file."""

    path: str
    """Relative to the game: one file, or a folder if there are `endings`."""
    endings: tuple[str, ...] = ()
    """Those of the names of the files that the step writes in the folder."""
    more: tuple[str, ...] = ()
    """Further files. `open_steps` lists the step once for each."""

    def covers(self, path: str) -> bool:
        """Tell whether a path is such a file, or a folder that is needed to hold one."""
        own, path = self.path.casefold(), path.casefold()
        is_inside = path.startswith(f"{own}/") and path.endswith(self.endings)
        return is_inside or f"{own}/".startswith(f"{path}/")


class _Note(msgspec.Struct):
    began: float = 0
    watched_until: float | None = None
    path: bytes | None = None
    endings: tuple[str, ...] = ()
    more: tuple[bytes, ...] = ()


class OpenStep(NamedTuple):
    """A step whose changes have yet to be recorded in full."""

    note: Path
    scope: Scope | None
    seconds: float
    """How long it has run."""
    cut_off_at: float | None
    """When it was last known to run, or None if it still does."""
    was_watched: bool = False
    """Whether it has ended, and all that `change_watch` saw of it is recorded."""


class StepMark:
    """The files of one step, held by the studio that runs it."""

    def __init__(self, store: Path, scope: Scope | None) -> None:
        (store / OPEN_STEPS).mkdir(exist_ok=True)
        self.note = store / OPEN_STEPS / os.urandom(8).hex()
        self._lock = FileLock(self.note.with_suffix(LOCK))
        try:
            note = _Note(time.time())
            if scope:
                note.path, note.endings = os.fsencode(scope.path), scope.endings
                note.more = tuple(map(os.fsencode, scope.more))
            self.note.write_bytes(msgspec.msgpack.encode(note))
        except OSError:
            self.remove()
            raise

    def still_running(self) -> None:
        """Renew the note's time. That needs no room on the disk."""
        with contextlib.suppress(OSError):
            os.utime(self.note)

    def end_watched(self, ended: float) -> None:
        """Keep the note for the next whole scan, which may find what the watch could not see."""
        note = msgspec.msgpack.decode(self.note.read_bytes(), type=_Note)
        note.watched_until = ended
        with self.note.open("r+b") as file:  # It only grows.
            file.write(msgspec.msgpack.encode(note))
        self._lock.release()

    def abandon(self) -> None:
        """Leave the note behind, as a kill would, for the store's next use to act on."""
        self._lock.release()

    def remove(self) -> None:
        self._lock.release()
        remove(self.note)


def open_steps(store: Path) -> list[OpenStep]:
    try:
        names = os.listdir(store / OPEN_STEPS)
    except FileNotFoundError:
        return []
    found = []
    for name in {name.removesuffix(LOCK) for name in names}:
        path = store / OPEN_STEPS / name
        try:
            data, alive = path.read_bytes(), path.stat().st_mtime
        except FileNotFoundError:  # Its studio was killed before the step began, or after it ended.
            remove(path)
            continue
        note = _Note()
        with contextlib.suppress(msgspec.DecodeError):
            note = msgspec.msgpack.decode(data, type=_Note)
        cut_off_at = None if is_held(path.with_suffix(LOCK)) else alive
        if ended := note.watched_until:
            found.append(OpenStep(path, None, ended - note.began, ended, was_watched=True))
            continue
        only = None if note.path is None else Scope(os.fsdecode(note.path), note.endings)
        seconds = max(0, (cut_off_at or time.time()) - note.began)
        for scope in (only, *(Scope(os.fsdecode(each)) for each in note.more)):
            found.append(OpenStep(path, scope, seconds, cut_off_at))
    return found


def remove(note: Path) -> None:
    for path in (note, note.with_suffix(LOCK)):
        path.unlink(missing_ok=True)


def is_held(lock: Path) -> bool:
    try:
        FileLock(lock).release()
    except BlockingIOError:
        return True
    return False
