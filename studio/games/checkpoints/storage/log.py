"""The list of checkpoints and finished rewinds: one JSON object a line, only ever added to."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

import msgspec

from studio.base.paths import CHECKPOINT_LOG
from studio.games.checkpoints.storage.store_folder import sync
from studio.games.checkpoints.storage.trees import Snapshot

MAX_NAMED = 100  # A record's lists of paths are for showing.

Reason = Literal["turn", "manual", "before_rewind"]
Author = Literal["creator", "agent"]


class Checkpoint(msgspec.Struct, frozen=True):
    id: str
    created: str
    """ISO 8601, in UTC."""
    label: str
    reason: Reason
    content: str
    """A digest that is equal exactly when the saved files are."""
    left_out: tuple[str, ...] = ()
    """The first paths that were too large, unreadable or special, as `by_folder` shows them."""


class Saved(msgspec.Struct, frozen=True, tag="saved", omit_defaults=True):
    """The log's record of a checkpoint."""

    checkpoint: Checkpoint
    omitted: str
    by: Author
    """Who made the changes since the line before."""
    unsure: str = ""
    """The object that lists the files of which this version appeared while a command ran."""
    is_aside: bool = False
    """Whether it only keeps versions that were soon replaced. Then it is no "line before"."""

    @property
    def snapshot(self) -> Snapshot:
        return Snapshot(self.checkpoint.content, self.omitted)


class RewindRecord(msgspec.Struct, frozen=True, tag="rewound"):
    """What a rewind left in the game, so that its changes are put down to nobody."""

    undo: str
    target: str
    snapshot: Snapshot
    missed: tuple[str, ...] = ()
    """The first paths that the target holds and that could not be restored, made fit to show."""


Record = Saved | RewindRecord
_DECODER = msgspec.json.Decoder(Record)


class JsonLines:
    """A file that is only added to. A last line with no end was cut short, and does not count."""

    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            data = path.read_bytes()
        except FileNotFoundError:
            data = b""
        self.data = data[: data.rfind(b"\n") + 1]

    def backwards(self) -> Iterator[bytes]:
        """Yield the lines, last first."""
        end = len(self.data)
        while end:
            start = self.data.rfind(b"\n", 0, end - 1) + 1
            yield self.data[start:end]
            end = start

    def add(self, records: Sequence[object], *, flush: bool) -> None:
        """Add all the records, or none if the disk refuses them."""
        lines = msgspec.json.Encoder().encode_lines(records)
        try:
            with self._path.open("ab") as file:
                if file.tell() != len(self.data):
                    file.truncate(len(self.data))
                file.write(lines)
                file.flush()
                if flush:
                    os.fsync(file.fileno())
            if flush and not self.data:
                sync(self._path.parent)
        except OSError:
            with contextlib.suppress(OSError):
                os.truncate(self._path, len(self.data))
            raise
        self.data += lines

    def clear(self) -> None:
        self._path.unlink(missing_ok=True)
        self.data = b""


class Log:
    """One game's log, used under the store's lock.

    A damaged line is skipped, so that it costs no other checkpoint.
    """

    def __init__(self, store: Path) -> None:
        self._lines = JsonLines(store / CHECKPOINT_LOG)

    @property
    def size(self) -> int:
        return len(self._lines.data)

    def records(self) -> list[Record]:
        return list(filter(None, map(_decoded, self._lines.data.splitlines())))

    def last(self) -> Record | None:
        return next(filter(None, map(_decoded, self._lines.backwards())), None)

    def saved(self) -> list[Saved]:
        return [record for record in self.records() if isinstance(record, Saved)]

    def unused_id(self) -> str:
        while (candidate := os.urandom(4).hex()).encode() in self._lines.data:
            pass
        return candidate

    def add(self, *records: Record) -> None:
        self._lines.add(records, flush=True)


def _decoded(line: bytes) -> Record | None:
    try:
        record: Record = _DECODER.decode(line)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return None
    return record
