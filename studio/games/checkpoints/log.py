"""The list of checkpoints and finished rewinds: one JSON object a line, only ever added to."""

import contextlib
import os
from pathlib import Path
from typing import Literal

import msgspec

from studio.games.checkpoints.store_folder import sync
from studio.games.checkpoints.trees import Snapshot

LOG_NAME = "log.jsonl"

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
    """The first paths that were too large, unreadable or special, made fit to show."""


class Saved(msgspec.Struct, frozen=True, tag="saved"):
    """The log's record of a checkpoint."""

    checkpoint: Checkpoint
    omitted: str
    by: Author
    """Who made the changes since the line before."""

    @property
    def snapshot(self) -> Snapshot:
        return Snapshot(self.checkpoint.content, self.omitted)


class RewindRecord(msgspec.Struct, frozen=True, tag="rewound"):
    """What a rewind left in the game, so that its changes are put down to nobody."""

    undo: str
    target: str
    snapshot: Snapshot


Record = Saved | RewindRecord
_DECODER = msgspec.json.Decoder(Record)


class Log:
    """One game's log, used under the store's lock.

    A last line with no end was cut short, and does not count.
    """

    def __init__(self, store: Path) -> None:
        self._path = store / LOG_NAME
        try:
            data = self._path.read_bytes()
        except FileNotFoundError:
            data = b""
        self._data = data[: data.rfind(b"\n") + 1]

    def records(self) -> list[Record]:
        """Read every record. A damaged line is skipped, so that it costs no other checkpoint."""
        records: list[Record] = []
        for line in self._data.splitlines():
            with contextlib.suppress(msgspec.DecodeError, UnicodeDecodeError):
                records.append(_DECODER.decode(line))
        return records

    def saved(self) -> list[Saved]:
        return [record for record in self.records() if isinstance(record, Saved)]

    def unused_id(self) -> str:
        while (candidate := os.urandom(4).hex()).encode() in self._data:
            pass
        return candidate

    def add(self, record: Record) -> None:
        line = msgspec.json.encode(record) + b"\n"
        with self._path.open("ab") as file:
            if file.tell() != len(self._data):
                file.truncate(len(self._data))
            file.write(line)
            file.flush()
            os.fsync(file.fileno())
        if not self._data:
            sync(self._path.parent)
        self._data += line
