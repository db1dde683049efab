"""Pieces of data, each stored once under its hash.

This is git's object database with no repository around it, so there is no config, attribute,
filter, hook or ignore file that could apply.
"""

import contextlib
import functools
import os
import sys
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from studio.base.errors import StudioError
from studio.games.checkpoints.store_folder import Damaged, sync

if TYPE_CHECKING:
    from pygit2 import Odb

_FASTEST_COMPRESSION = 1  # Most of a game's bytes are pictures and sounds, compressed already.
_MANY = 500  # With more new objects, flushing the whole disk is quicker than flushing each.


def load_pygit2() -> ModuleType:
    """Import pygit2, late because it is slow to load. Raises StudioError."""
    try:
        import pygit2
    except Exception as error:  # It loads the TLS certificates too, and fails if they are bad.
        raise StudioError(
            f"Checkpoints need pygit2, which could not be loaded: {error}.",
            "Check SSL_CERT_FILE and this computer’s CA certificates, or reinstall the studio.",
            code="checkpoints_unusable",
        ) from error
    return pygit2


class Objects:
    """The object database, for the length of one operation under the store's lock."""

    def __init__(self, store: Path) -> None:
        self._folder = store / "objects"
        self._unflushed: set[Path] = set()

    def put(self, data: bytes) -> str:
        """Store data and give its id. A damaged copy of it is mended."""
        pygit2 = load_pygit2()
        object_id = str(pygit2.hash(data))
        path = self._folder / object_id[:2] / object_id[2:]
        if path.exists():
            with contextlib.suppress(Damaged):
                self.get(object_id)
                return object_id
            path.chmod(0o600)  # Windows will not delete a read-only file.
            path.unlink()
        try:
            self._database.write(pygit2.enums.ObjectType.BLOB, data)
        except (pygit2.GitError, KeyError, ValueError) as error:
            raise OSError(str(error)) from None
        self._unflushed.add(path)
        return object_id

    def get(self, object_id: str) -> bytes:
        """Read an object, checked against its hash. Raises Damaged."""
        pygit2 = load_pygit2()
        try:
            return self._database.read(object_id)[1]
        except (pygit2.GitError, KeyError, ValueError, OSError) as error:
            raise Damaged(object_id) from error

    def flush(self) -> None:
        """Wait until the new objects are on the disk. Call it before writing what names them."""
        if len(self._unflushed) > _MANY and sys.platform == "linux":
            os.sync()
        elif self._unflushed:
            for path in (*self._unflushed, *{p.parent for p in self._unflushed}, self._folder):
                sync(path)
        self._unflushed.clear()

    @functools.cached_property
    def _database(self) -> "Odb":
        pygit2 = load_pygit2()
        self._folder.mkdir(exist_ok=True)
        database: Odb = pygit2.Odb()
        backend = pygit2.OdbBackendLoose(str(self._folder), _FASTEST_COMPRESSION, False)
        database.add_backend(backend, 1)
        return database
