"""Hears from the system when a file of a game, or the original of an asset, may have been saved.

Folders are watched, not files, since many editors save by renaming a new file over the old one.
Each is watched by itself, since a recursive watch follows links and takes in every package.
"""

import logging
import os
import threading
from collections.abc import Callable, Collection
from pathlib import Path

from studio.base.text import whole_text
from studio.workspace.assets.inventory import Inventory, is_listed, take_inventory

_QUIET_MS = 200  # A save is over when nothing has been written for this long.
_LONGEST_MS = 5000
_TRIES = 3  # A folder may go between being listed and being watched.

_log = logging.getLogger(__name__)


class AssetWatcher:
    """A thread that calls `on_inventory` once at the start, and again after each change."""

    def __init__(
        self,
        game: Path,
        on_inventory: Callable[[Inventory], None],
        on_other_file: Callable[[], None] = lambda: None,
    ) -> None:
        """`on_other_file` hears of changes to files that are no assets."""
        self._on_other_file = on_other_file
        self._game, self._on_inventory = game, on_inventory
        self._originals: frozenset[str] = frozenset()
        self._folders, self._failures = list[str](), 0
        self._wake, self._is_closed = threading.Event(), False
        self._thread = threading.Thread(target=self._run, name="asset-watcher", daemon=True)
        self._thread.start()

    def follow(self, originals: Collection[Path]) -> None:
        """Also watch these files outside the game, in place of those given before."""
        self._originals = frozenset(map(str, originals))
        self._wake.set()

    def close(self) -> None:
        """Stop watching. Blocks until the thread has ended."""
        self._is_closed = True
        self._wake.set()
        self._thread.join()

    def _run(self) -> None:
        self._look()
        while not self._is_closed:
            try:
                self._watch()
            except (OSError, RuntimeError) as error:
                self._failures += 1
                if self._failures >= _TRIES and not self._is_closed:
                    _log.warning("Saved assets will not reload by themselves: %s", error)
                    self._wake.wait()
                self._look()

    def _look(self) -> None:
        inventory = take_inventory(self._game)
        self._folders = inventory.folders
        if not self._is_closed:
            self._on_inventory(inventory)

    def _watch(self) -> None:
        """Report changes until the set of folders to watch is a different one."""
        from watchfiles._rust_notify import RustNotify  # Only this says when it has begun.

        self._wake.clear()
        originals, folders = self._originals, self._folders
        inside = {str(self._game / each) for each in folders}
        outside = set(filter(os.path.isdir, set(map(os.path.dirname, originals))))
        paths = [each for each in inside | outside if whole_text(each) == each]

        def matters(path: str) -> bool:
            if path in originals or path in inside:
                return True
            above, name = os.path.split(path)
            return above in inside and (is_listed(name) or os.path.isdir(path))

        def is_other_file(path: str) -> bool:
            above, name = os.path.split(path)
            return above in inside and not name.startswith(".") and not is_listed(name)

        with RustNotify(paths, False, False, 0, False, True) as system:
            self._failures = 0
            while not self._is_closed:
                self._look()
                if self._folders != folders:
                    return
                changed: list[str] = []
                while not any(map(matters, changed)):
                    changes = system.watch(_LONGEST_MS, _QUIET_MS, 0, self._wake)
                    if isinstance(changes, str):
                        return
                    changed = [path for _, path in changes]
                    if any(map(is_other_file, changed)):
                        self._on_other_file()
                if inside.intersection(changed):  # A folder of the same name may be a new one.
                    self._look()
                    return
