"""The life of a dev server, as a step that owns only the paths that it asks to change."""

import contextlib
import os
import stat
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path

import msgspec

from studio.base.errors import StudioError
from studio.games.checkpoints.exclusions import LeftOut
from studio.games.checkpoints.present_files import fingerprint, status_of
from studio.games.checkpoints.recording import save_creators_changes
from studio.games.checkpoints.server_writes import ServerMark, Writes
from studio.games.checkpoints.storage.stat_cache import CachedFolder, stamp_of
from studio.games.checkpoints.storage.store import Store

_MAX_NOTED = 10_000  # Lines of the note, after which a scan records them and empties it.


class ServerStep:
    """`Checkpoints.begin_server` makes one. Make one call at a time, and `end` however it ends.

    Every call blocks.
    """

    def __init__(
        self, game: Path, store: Callable[[], contextlib.AbstractContextManager[Store]]
    ) -> None:
        self._game, self._store = game, store
        self._mark: ServerMark | None = None
        self._held: set[str] = set()
        self._left: dict[str, str] = {}
        self._noted = 0
        self._folders: Mapping[bytes, CachedFolder] = {}
        self._saved_stamps: dict[str, dict[str, bytes]] = {}

    def take(self, paths: Collection[str], check: Callable[[Sequence[LeftOut]], None]) -> None:
        """See that what is at these paths is saved, and count changes to them as the server's.

        If the game had to be saved, `check` is given what could not be. Raises StudioError.
        """
        with self._store() as store:
            is_due = self._noted > _MAX_NOTED
            if self._mark and not self._mark.exists():  # The game's checkpoints have been deleted.
                self._mark.abandon()
                self._mark, is_due = None, True
            if is_due or not all(map(self._loses_nothing, paths)):
                left_out = save_creators_changes(store)
                assert store.last_scan
                self._folders, self._saved_stamps, self._noted = store.last_scan.folders, {}, 0
                store.objects.commit()
                check(left_out)
            self._note(store, dict.fromkeys(paths))
            self._held.update(paths)

    def release(self, paths: Collection[str]) -> None:
        """Note how the server has left these paths. Further changes to them are not its own."""
        if self._mark:
            self._mark.still_running()
        if left := {path: fingerprint(self._game, path) for path in self._held.intersection(paths)}:
            self._held -= left.keys()
            self._left |= left
            for gone in [path for path in left if not left[path]]:
                del self._left[gone]
            try:
                with self._store() as store:
                    self._note(store, left)
            except StudioError:  # The note must not go on claiming what the creator saves there.
                if self._mark:
                    self._mark.forget()

    def end(self) -> None:
        try:
            self.release(self._held)
        finally:
            if self._mark:
                self._mark.abandon()

    def _note(self, store: Store, writes: Writes) -> None:
        self._mark = self._mark or ServerMark(store.path)
        self._mark.add(writes)
        self._noted += len(writes)

    def _loses_nothing(self, path: str) -> bool:
        """Tell whether a path holds no file, the server's own, or one that is known to be saved."""
        status = status_of(self._game, path)
        if status is None or stat.S_ISDIR(status.st_mode):
            return True
        if path in self._left and self._left[path] == fingerprint(self._game, path):
            return True
        above, slash, name = path.rpartition("/")
        if (prefix := above + slash) not in self._saved_stamps:
            folder = self._folders.get(os.fsencode(prefix))
            self._saved_stamps[prefix] = folder.trusted_stamps() if folder else {}
        return self._saved_stamps[prefix].get(name) == msgspec.msgpack.encode(stamp_of(status))
