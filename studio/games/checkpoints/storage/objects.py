"""Pieces of data, each stored once under its hash, in the format of git's loose blobs.

A new object is *pending*: it is not flushed to the disk, and no checkpoint names it. `keep` moves
those that a checkpoint needs into `objects/` for good, and `drop_pending` deletes the rest. So what
a failed save or a thinned record stored never stays.
"""

import contextlib
import hashlib
import os
import shutil
import sys
import zlib
from collections.abc import Iterable
from pathlib import Path

from studio.games.checkpoints.storage.store_folder import Damaged, sync

_FASTEST_COMPRESSION = 1  # Most of a game's bytes are pictures and sounds, compressed already.
_MANY = 500  # With more new objects, flushing the whole disk is quicker than flushing each.


def id_of(data: bytes) -> str:
    return hashlib.sha1(_as_blob(data), usedforsecurity=False).hexdigest()


def _as_blob(data: bytes) -> bytes:
    return b"blob %d\0%b" % (len(data), data)


class Objects:
    """The object database, for the length of one operation under the store's lock."""

    def __init__(self, store: Path) -> None:
        self._kept, self._pending = f"{store}/objects", f"{store}/pending"
        self._written: set[str] = set()
        self._listings: dict[str, bytes] = {}
        """Those just stored. A step's are compared with the last at once."""
        self.written_bytes = 0

    def put(self, data: bytes, *, is_listing: bool = False) -> str:
        """Store data and give its id. A damaged copy of it is mended."""
        if not self.has(object_id := id_of(data)):
            if not self._written:
                os.makedirs(self._pending, exist_ok=True)
            self._written.add(object_id)
            # A listing is mostly hashes, and a large folder's is written again at each step.
            level = zlib.Z_NO_COMPRESSION if is_listing else _FASTEST_COMPRESSION
            with open(f"{self._pending}/{object_id}", "wb") as file:
                self.written_bytes += file.write(zlib.compress(_as_blob(data), level))
        if is_listing:
            self._listings[object_id] = data
        return object_id

    def has(self, object_id: str) -> bool:
        return object_id in self._written or self._read(object_id) is not None

    def get(self, object_id: str) -> bytes:
        """Read an object, checked against its hash. Raises Damaged."""
        if (data := self._listings.get(object_id) or self._read(object_id)) is None:
            raise Damaged(object_id)
        return data

    def keep(self, needed: Iterable[str]) -> None:
        """Make these objects last, and wait for the disk. Call it before writing what names them.

        `needed` is not read if nothing is pending. Raises Damaged.
        """
        pending = self._pending_ids()
        if not (pending and (moving := pending.intersection(needed))):
            return
        for object_id in moving - self._written:  # A power cut may have come in between.
            self.get(object_id)
        _flush([f"{self._pending}/{each}" for each in moving])
        folders = {f"{self._kept}/{each[:2]}" for each in moving}
        for folder in folders:
            os.makedirs(folder, exist_ok=True)
        for object_id in moving:
            if _inflated(self._kept_path(object_id), object_id) is None:
                _remove(self._kept_path(object_id))
                os.replace(f"{self._pending}/{object_id}", self._kept_path(object_id))
        _flush([*folders, self._kept], len(moving))

    def commit(self) -> None:
        """Note that a record now names what has been stored, so `roll_back` must leave it."""
        self._written.clear()

    @property
    def has_uncommitted(self) -> bool:
        return bool(self._written)

    def roll_back(self) -> None:
        """Delete what has been stored since the last `commit`."""
        self._listings.clear()
        while self._written:
            object_id = self._written.pop()
            _remove(f"{self._pending}/{object_id}")
            _remove(self._kept_path(object_id))

    def drop_pending(self) -> None:
        self._listings.clear()
        shutil.rmtree(self._pending, ignore_errors=True)

    def _pending_ids(self) -> set[str]:
        try:
            return set(os.listdir(self._pending))
        except FileNotFoundError:
            return set()

    def _kept_path(self, object_id: str) -> str:
        return f"{self._kept}/{object_id[:2]}/{object_id[2:]}"

    def _read(self, object_id: str) -> bytes | None:
        data = _inflated(self._kept_path(object_id), object_id)
        return _inflated(f"{self._pending}/{object_id}", object_id) if data is None else data


def _inflated(path: str, object_id: str) -> bytes | None:
    """Read a blob's data, or None if it is missing or damaged. Its header's size is not used."""
    try:
        with open(path, "rb", buffering=0) as file:
            blob = zlib.decompress(file.readall())
    except (OSError, ValueError, zlib.error):
        return None
    is_whole = hashlib.sha1(blob, usedforsecurity=False).hexdigest() == object_id
    return blob.partition(b"\0")[2] if is_whole else None


def _flush(paths: list[str], count: int = 0) -> None:
    if max(len(paths), count) > _MANY and sys.platform == "linux":
        os.sync()
    else:
        for path in paths:
            sync(Path(path))


def _remove(path: str) -> None:
    with contextlib.suppress(OSError):
        os.chmod(path, 0o600)  # Windows will not delete a read-only file.
        os.unlink(path)
