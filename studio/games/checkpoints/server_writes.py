"""Notes which files a dev server has changed, in a way that outlives a kill.

The server's changes are not recorded as it makes them, or every bundle would be. The next scan
finds them, and a note in `servers/` shows that they are the server's: it is changing that path now,
or the path is still as it left it. Notes are read and written under the store's lock.
"""

import contextlib
import os
from collections.abc import Mapping
from pathlib import Path

import msgspec

from studio.base.locks import FileLock
from studio.games.checkpoints import open_steps
from studio.games.checkpoints.present_files import DYING_SECONDS, changed_at, fingerprint, status_of
from studio.games.checkpoints.storage.store_folder import replace_file

Writes = Mapping[str, str | None]
"""The fingerprint of each path as the server left it, or None while it is changing it."""

_FOLDER = "servers"
_LINE = msgspec.json.Decoder(tuple[bytes, str | None])


class ServerMark:
    """The note of one server and its lock, held by the studio that runs it."""

    def __init__(self, store: Path) -> None:
        (store / _FOLDER).mkdir(exist_ok=True)
        self._note = store / _FOLDER / os.urandom(8).hex()
        self._lock = FileLock(self._note.with_suffix(open_steps.LOCK))

    def exists(self) -> bool:
        return self._note.with_suffix(open_steps.LOCK).exists()

    def add(self, writes: Writes) -> None:
        with self._note.open("ab") as file:
            file.write(_lines(writes))

    def still_running(self) -> None:
        with contextlib.suppress(OSError):
            os.utime(self._note)

    def forget(self) -> None:
        """Empty the note, even on a full disk. What it named then counts as the creator's."""
        with contextlib.suppress(OSError):
            os.truncate(self._note, 0)

    def abandon(self) -> None:
        """Leave the note for the next whole scan."""
        self._lock.release()


class ServerNote:
    """One server's note, as a scan reads it."""

    def __init__(self, path: Path) -> None:
        self._path, self._writes = path, dict[str, str | None]()
        self._is_live = open_steps.is_held(path.with_suffix(open_steps.LOCK))
        with contextlib.suppress(FileNotFoundError):
            self._alive_at = path.stat().st_mtime
            for line in path.read_bytes().splitlines():
                with contextlib.suppress(msgspec.DecodeError, UnicodeDecodeError):
                    name, left = _LINE.decode(line)
                    self._writes[os.fsdecode(name)] = left

    def has_made(self, game: Path, path: str, is_new: bool) -> bool:
        """Tell whether the server made the change that was found at a path."""
        if path not in self._writes:
            return False
        if (left := self._writes[path]) is not None:
            return left == fingerprint(game, path)
        changed = changed_at(status_of(game, path), is_new)
        return self._is_live or changed <= self._alive_at + DYING_SECONDS

    def forget_recorded(self) -> None:
        """Drop all but the paths that are being changed. Call it once a whole scan is recorded."""
        held = {path: None for path, left in self._writes.items() if left is None}
        if not self._is_live:
            open_steps.remove(self._path)
        elif not held:
            self._path.unlink(missing_ok=True)
        elif held != self._writes:
            replace_file(self._path, _lines(held))


def server_notes(store: Path) -> list[ServerNote]:
    try:
        names = {name.removesuffix(open_steps.LOCK) for name in os.listdir(store / _FOLDER)}
    except FileNotFoundError:
        return []
    return [ServerNote(store / _FOLDER / name) for name in names]


def _lines(writes: Writes) -> bytes:
    """Each begins with its line break, so one that was cut short costs no other."""
    return b"".join(b"\n" + msgspec.json.encode((os.fsencode(p), w)) for p, w in writes.items())
