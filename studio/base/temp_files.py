"""Drafts and temporary folders that go away even if the studio is killed.

Invariants:
- A path is in a note before it exists, and the note is held until the path has gone. So a note that
  nobody holds is a dead studio's, and `sweep` finishes its job.
- Only a name that holds the note's own random name is ever removed, and never through a link. A
  folder is removed only if its name was handed out for one: a game can rename its own to a draft's.
- A note that cannot be written, as on a full disk, fails nothing.
"""

import contextlib
import os
import stat
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO, Self

from studio.sandbox.host.file_lock import lock_file
from studio.sandbox.host.locations import locations, make_private_folder

_FOLDER = ".d"


class TempFiles:
    """A source of new names. Whatever has one of them when it is closed is removed."""

    def __init__(self) -> None:
        self._token = os.urandom(6).hex()
        self._paths: list[str] = []
        self._note: BinaryIO | None = None

    def name_in(self, folder: Path, prefix: str, suffix: str = "") -> Path:
        """Return a new path in a folder, which need not exist yet."""
        name = f"{prefix}{self._token}{len(self._paths)}{suffix}"
        self._paths.append(path := os.path.join(os.path.realpath(folder), name))
        with contextlib.suppress(OSError):
            self._note = self._note or _new_note(self._token)
            self._note.write(os.fsencode(path) + b"\0")
        return Path(path)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        is_clean = _remove_all(self._paths)
        if self._note:
            self._note.close()
            if is_clean:
                with contextlib.suppress(OSError):
                    os.unlink(self._note.name)


@contextlib.contextmanager
def draft_in(folder: Path, prefix: str = ".draft-") -> Iterator[Path]:
    """Yield the path for a file that is to be written and then renamed."""
    with TempFiles() as temp_files:
        yield temp_files.name_in(folder, prefix)


@contextlib.contextmanager
def temporary_directory(prefix: str = "playpen-", within: Path | None = None) -> Iterator[Path]:
    """Make an empty, private folder, by default among temporary files, and yield its real path."""
    with TempFiles() as temp_files:
        folder = temp_files.name_in(within or _system_temporary(), prefix, _FOLDER)
        folder.mkdir(0o700)
        yield folder


def sweep() -> None:
    """Remove what killed studios left. Blocks, and never fails."""
    with contextlib.suppress(OSError):
        for token in os.listdir(_notes()):
            note = os.path.join(_notes(), token)
            with contextlib.suppress(OSError):
                paths = os.fsdecode(_read_abandoned(note)).split("\0")[:-1]
                if _remove_all(path for path in paths if token in os.path.basename(path)):
                    os.unlink(note)


def _system_temporary() -> Path:
    """Find the system's temporary folder.

    `tempfile` comes last, since it finds it by writing a file there, which a kill would leave.
    """
    import tempfile

    usual = None if sys.platform == "win32" else "/tmp"
    places = (*map(os.environ.get, ("TMPDIR", "TEMP", "TMP")), usual)
    usable = (each for each in places if each and os.path.isdir(each) and os.access(each, os.W_OK))
    return Path(tempfile.tempdir or next(usable, None) or tempfile.gettempdir())


def _notes() -> str:
    return os.path.join(locations().data, "leftovers", "1")


def _new_note(token: str) -> BinaryIO:
    """Create a note and hold it. On Windows, having it open is holding it."""
    path = os.path.join(make_private_folder(_notes()), token)
    while True:
        with contextlib.ExitStack() as undo:
            note = undo.enter_context(open(path, "xb", buffering=0))
            if sys.platform != "win32":
                lock_file(note)
            if os.path.exists(path):  # Or a sweep came before the lock.
                undo.pop_all()
                return note


def _read_abandoned(path: str) -> bytes:
    """Read a dead studio's note. Raises OSError while the note is held."""
    if sys.platform == "win32":
        os.replace(path, path)
        return Path(path).read_bytes()
    with open(path, "rb") as note:
        lock_file(note, wait=False)
        if not (data := note.read()):
            os.unlink(path)  # Under the lock, as its owner may be just about to take that.
            raise FileNotFoundError(path)
        return data


def _remove_all(paths: Iterable[str]) -> bool:
    """Remove each path. Return False if one is still there, for a later sweep to try."""
    is_clean = True
    for path in filter(os.path.lexists, paths):
        if os.path.realpath(above := os.path.dirname(path)) == above:
            with contextlib.suppress(OSError, RecursionError):
                _remove(path)
            is_clean &= not os.path.lexists(path)
    return is_clean


def _remove(path: str) -> None:
    is_folder = stat.S_ISDIR(os.lstat(path).st_mode)
    if is_folder and not path.endswith(_FOLDER):
        os.rmdir(path)  # Fails unless it is empty.
    elif sys.platform == "win32":
        import shutil

        def again(_: object, name: str, __: object) -> None:
            with contextlib.suppress(OSError):
                if not os.path.islink(name):
                    os.chmod(name, stat.S_IWRITE)  # A read-only file cannot be deleted.
                os.unlink(name)

        shutil.rmtree(path, onerror=again) if is_folder else again(None, path, None)
    elif is_folder:
        from studio.sandbox.host.protection import remove_tree

        remove_tree(path)
    else:
        os.unlink(path)
