"""Learns from Linux which paths a command changes, so that a large game is not scanned whole again.

It is only a shortcut, and only for the scan after a command. The scan before each step looks at
every file, so nothing that is missed here goes unsaved. Linux does not tell of a write through a
hard link in another folder; that scan finds it, and its time shows that it was the command's.
"""

import os
import sys
import threading
import time
from collections.abc import Collection
from pathlib import Path

from studio.games.checkpoints.open_steps import open_steps
from studio.games.checkpoints.storage import stat_cache
from studio.games.checkpoints.storage.store import Store

MIN_FILES = 1000  # With fewer, a whole scan takes under 4 ms.

_CLOCK_OF_FILES = 5  # CLOCK_REALTIME_COARSE, which Python does not name.


class ChangeWatch:
    """Watches folders until `close` is called. Raises OSError if the system allows no more."""

    def __init__(self, game: Path, prefixes: Collection[bytes]) -> None:
        from inotify_simple import INotify, flags

        changes = flags.MODIFY | flags.ATTRIB | flags.CLOSE_WRITE  # The last, for mapped memory.
        names = flags.CREATE | flags.DELETE | flags.MOVED_FROM | flags.MOVED_TO
        mask, top = int(changes | names | flags.ONLYDIR | flags.DONT_FOLLOW), os.fsencode(game)
        self._events = INotify()
        try:
            # From the top down, so that a folder cannot be swapped unseen before it is watched.
            self._prefixes = {
                self._events.add_watch(b"/".join((top, prefix[:-1])), mask): prefix
                for prefix in sorted(prefixes)
            }
        except OSError:
            self.close()
            raise
        self.ended = 0.0

    def finish(self) -> set[str] | None:
        """List the paths that changed. None if there were too many to keep track of.

        Call it under the store's lock, or a rewind could come between it and the scan.
        """
        self.ended = time.time()
        events = self._events.read(timeout=0)
        if any(event.wd not in self._prefixes for event in events):
            return None
        return {os.fsdecode(self._prefixes[e.wd]) + e.name for e in events if e.name}

    def wait_for_later_times(self) -> None:
        """Wait, for a few milliseconds at most, until files are dated later than `ended`."""
        while sys.platform == "linux" and 0 <= self.ended - time.clock_gettime(_CLOCK_OF_FILES) < 1:
            time.sleep(0.0005)

    def close(self) -> None:
        threading.Thread(target=self._events.close, daemon=True).start()  # It takes 10 ms or more.


def watch(store: Store) -> ChangeWatch | None:
    """Watch a game that has just been scanned for a command, if that is possible and worth it."""
    if sys.platform != "linux" or store.last_scan is None:
        return None
    game, folders = store.game.folder, store.last_scan.folders
    if sum(each.names.count(0) + 1 for each in folders.values()) < MIN_FILES:
        return None
    try:
        if sum(each.scope is None for each in open_steps(store.path)) > 1:
            return None  # The other command may have made a folder since the scan.
        return ChangeWatch(game, folders) if stat_cache.has_change_time(game.stat()) else None
    except OSError:
        return None
