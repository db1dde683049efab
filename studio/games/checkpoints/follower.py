"""Records a game while a command runs: each finished save at once, and all of it now and then."""

import contextlib
import os
import threading
import time
from collections.abc import Callable, Collection, Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

from studio.base.errors import StudioError
from studio.games.checkpoints.allowance import Allowance
from studio.games.checkpoints.present_files import status_of
from studio.games.checkpoints.save_watch import SaveWatch, watch_saves
from studio.games.checkpoints.scan import Scan
from studio.games.checkpoints.storage.intake import Pick
from studio.games.checkpoints.storage.room import SMALL_BYTES
from studio.games.checkpoints.storage.stat_cache import CachedFolder

_FIRST_PAUSE = 0.1
_IDLE_PAUSE = 2.0  # The longest between scans that find nothing new.
_LONGEST_PAUSE = 60.0
_REST_FACTOR = 20  # Between scans, so that they take a twentieth of a processor at most.
_SLOWING = 1.1  # For each scan that finds something: after a minute of those, six seconds.
_GATHER_SECONDS = 0.005  # An editor's save is several calls, and a build finishes many files.

Record = Callable[[Collection[str] | None, Pick], tuple[Scan, int]]
"""Records the game, given the only paths to look at, if not all. Gives the bytes written too."""


class Followed(NamedTuple):
    game: Path
    at_start: Mapping[bytes, CachedFolder]
    record: Record


class Follower:
    """Records on a thread of its own, until `stop` is called."""

    def __init__(self, followed: Followed) -> None:
        self._followed, self._allowance = followed, Allowance(followed.at_start)
        self._began, self._is_over = time.monotonic(), threading.Event()
        self._finished: set[str] = set()
        self._unstored: dict[str, tuple[int, ...]] = {}
        self._tree, self._slowed = "", _FIRST_PAUSE
        self._watch: SaveWatch | None = None
        self._wake = os.pipe()
        self._thread = threading.Thread(target=self._follow, daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._is_over.set()
        os.close(self._wake[1])
        self._thread.join()
        os.close(self._wake[0])

    def _follow(self) -> None:
        self._watch = watch = watch_saves(self._followed.game)
        due = self._began + _FIRST_PAUSE
        with contextlib.closing(watch) if watch else contextlib.nullcontext():
            if watch:
                watch.cover(self._followed.at_start)
            while not self._is_over.wait(_GATHER_SECONDS if watch else due - time.monotonic()):
                if watch:
                    pause = 0 if self._finished else due - time.monotonic()
                    self._finished |= watch.wait(pause, self._wake[0])
                if self._is_over.is_set() or self._allowance.is_spent:
                    return
                if (now := time.monotonic()) >= due:
                    self._record(self._take(), is_whole=True)
                    took, idle = time.monotonic() - now, (now - self._began) / 10
                    rest = max(self._slowed, min(idle, _IDLE_PAUSE), took * _REST_FACTOR)
                    due = time.monotonic() + rest
                elif paths := self._take():
                    self._record(paths, is_whole=False)

    def _take(self) -> set[str]:
        """Pick the finished files that may be recorded. The others are left to the whole scans."""
        game, seconds, sizes = self._followed.game, time.monotonic() - self._began, {}
        while self._finished:
            path = self._finished.pop()
            if self._allowance.covers(path, seconds) and (status := status_of(game, path)):
                sizes[path] = status.st_size
        return self._allowance.take(sizes, seconds)

    def _record(self, paths: set[str], *, is_whole: bool) -> None:
        pick = partial(self._allowance.pick, paths)
        try:
            scan, written = self._followed.record(None if is_whole else paths, pick)
        except StudioError:
            return
        self._allowance.note_written(written)
        if self._watch:  # A file may have been finished in a new folder before it was watched.
            self._finished |= self._watch.cover(scan.folders)
        if is_whole:
            if scan.snapshot.tree != self._tree:
                self._slowed = min(self._slowed * _SLOWING, _LONGEST_PAUSE)
            # A large file that has stayed the same since the last whole scan is finished too.
            large = (each for each in scan.left_out if each.size > SMALL_BYTES)
            unstored = {each.path: each.stamp for each in large if each.lacks_only_room}
            self._finished |= {path for path, _ in unstored.items() & self._unstored.items()}
            self._tree, self._unstored = scan.snapshot.tree, unstored
