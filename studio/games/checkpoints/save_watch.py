"""Learns from Linux that a file has been saved, so that it is recorded before it is replaced.

It is only a shortcut. What it misses is found by the next of a command's regular scans.
"""

import contextlib
import os
import selectors
import sys
import threading
from collections.abc import Iterable
from pathlib import Path

from studio.games.checkpoints.storage.trees import is_within


class SaveWatch:
    """Watches folders until `close` is called. Raises OSError if the system allows no more."""

    def __init__(self, game: Path) -> None:
        from inotify_simple import INotify, flags

        self._top, self._flags = os.fsencode(game), flags
        self._prefixes: dict[int, str] = {}
        self._events = INotify()

    def cover(self, prefixes: Iterable[bytes]) -> set[str]:
        """Watch these folders too, and list those that were not watched yet."""
        flags, added = self._flags, set()
        mask = flags.CLOSE_WRITE | flags.MOVED_TO | flags.CREATE | flags.ONLYDIR | flags.DONT_FOLLOW
        for prefix in set(map(os.fsdecode, prefixes)).difference(self._prefixes.values()):
            with contextlib.suppress(OSError):
                place = b"/".join((self._top, os.fsencode(prefix[:-1])))
                self._prefixes[self._events.add_watch(place, mask)] = prefix
                added.add(prefix[:-1])
        return added

    def wait(self, seconds: float, or_until: int) -> set[str]:
        """Wait for finished files and new folders, or until that descriptor can be read."""
        flags, paths, folders = self._flags, set(), set()
        with selectors.DefaultSelector() as selector:
            for each in (self._events.fileno(), or_until):
                selector.register(each, selectors.EVENT_READ)
            selector.select(seconds)
        for event in self._events.read(timeout=0):
            if event.name and (prefix := self._prefixes.get(event.wd)) is not None:
                if event.mask & flags.ISDIR:
                    folders.add(prefix + event.name)
                elif not event.mask & flags.CREATE:
                    paths.add(prefix + event.name)
        if folders:  # Each may have taken the place of one that was watched.
            self._prefixes = {
                wd: each for wd, each in self._prefixes.items() if not is_within(each[:-1], folders)
            }
        return paths | folders

    def close(self) -> None:
        threading.Thread(target=self._events.close, daemon=True).start()  # It takes 10 ms or more.


def watch_saves(game: Path) -> SaveWatch | None:
    with contextlib.suppress(OSError):
        return SaveWatch(game) if sys.platform == "linux" else None
    return None
