"""The messages that wait for a chat's turn to end, or for the agent's next step.

Invariants:
- A waiting message is stored, so a crash loses none. After a restart or a Stop it is held, and
  goes only when the creator sends it.
- A message is taken by deleting its row, so no two processes can both send it.
"""

import asyncio
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from studio.base.errors import StudioError
from studio.base.records import events
from studio.base.records.conversation import File, ModelChoice, Picture
from studio.base.sqlite.database import Database
from studio.base.text import whole_text
from studio.chat.limits import MAX_WAITING, check_message
from studio.chat.store.repair_rows import read_rows


class QueuedMessage(msgspec.Struct, frozen=True):
    """A message, with all that its turn needs."""

    id: str
    text: str
    model: ModelChoice
    pictures: tuple[Picture, ...] = ()
    files: tuple[File, ...] = ()
    task: events.Task = events.Task("build")
    tools: tuple[str, ...] | None = None
    approvals: str | None = None
    steers: bool = False


_Attached = tuple[tuple[Picture, ...], tuple[File, ...]]


class Ticket(NamedTuple):
    id: str
    done: "asyncio.Future[events.TurnFinished]"
    """The last event of its turn, or of the one that it steered. With neither, its `seq` is 0."""


class Queue:
    def __init__(
        self,
        database: Database,
        session: str,
        record: Callable[[events.Event], None],
        preempt: Callable[[], None],
    ) -> None:
        """`preempt` ends the turn that is running, and starts the next."""
        self._database, self._session = database, session
        self._record, self._preempt = record, preempt
        self._live: dict[str, asyncio.Future[events.TurnFinished]] = {}

    @property
    def is_live(self) -> bool:
        """Whether any message will go by itself."""
        return bool(self._live)

    def waiting(self) -> list[QueuedMessage]:
        """List the messages in order, without their pictures and files, which are slow to read."""
        statement = "SELECT body FROM waiting WHERE session = ? ORDER BY position, rowid"
        decode = partial(msgspec.json.decode, type=QueuedMessage)
        return read_rows(self._database, decode, statement, self._session)

    def in_full(self, message: QueuedMessage) -> QueuedMessage:
        """Load a waiting message's pictures and files."""
        statement = "SELECT attached FROM waiting WHERE id = ?"
        decode = partial(msgspec.json.decode, type=_Attached)
        for pictures, files in read_rows(self._database, decode, statement, message.id):
            return replace(message, pictures=pictures, files=files)
        return message

    def live(self) -> Iterator[QueuedMessage]:
        """List in order the messages that will go by themselves.

        One that another process has taken is settled as canceled.
        """
        stored = self.waiting() if self._live else []
        for gone in self._live.keys() - {message.id for message in stored}:
            self.settle(self._live.pop(gone), gone)
        return (message for message in stored if message.id in self._live)

    def add(self, message: QueuedMessage) -> Ticket:
        [(count,)] = self._database.query(
            "SELECT count(*) FROM waiting WHERE session = ?", self._session
        )
        if count >= MAX_WAITING:
            raise StudioError(
                f"{MAX_WAITING} messages are waiting already.",
                "Remove one, or wait for the agent.",
                code="queue_full",
            )
        body = msgspec.json.encode(replace(message, pictures=(), files=()))
        attached = msgspec.json.encode((message.pictures, message.files))
        row = (message.id, self._session, time.time(), body, attached)
        self._database.query("INSERT INTO waiting VALUES (?, ?, ?, ?, ?)", *row)
        done = self._live[message.id] = asyncio.get_running_loop().create_future()
        self._record(events.Queued(message.id, message.text, message.steers))
        return Ticket(message.id, done)

    def edit(self, message_id: str, text: str) -> None:
        message = replace(self._find(message_id), text=whole_text(text))
        whole = message if text.strip() else self.in_full(message)
        check_message(whole.text, whole.pictures, whole.files)
        body = msgspec.json.encode(message)
        self._database.query("UPDATE waiting SET body = ? WHERE id = ?", body, message.id)
        self._record(events.Queued(message.id, message.text, message.steers))

    async def send_now(self, message_id: str) -> None:
        """Put a message first. A running turn is stopped for it, and keeps its work."""
        self._find(message_id)
        self._database.query(
            "UPDATE waiting SET position = ? WHERE id = ?", -time.time(), message_id
        )
        self._live.setdefault(message_id, asyncio.get_running_loop().create_future())
        self._preempt()

    def take(self, message_id: str) -> "asyncio.Future[events.TurnFinished] | None":
        """Remove a message and return its future, for the caller to settle; None if it is gone."""
        taken = self._database.query(
            "DELETE FROM waiting WHERE id = ? AND session = ? RETURNING id",
            message_id,
            self._session,
        )
        if not taken:
            return None
        return self._live.pop(message_id, None) or asyncio.get_running_loop().create_future()

    def remove(self, message_id: str) -> bool:
        if done := self.take(message_id):
            self._record(events.Dequeued(message_id, "canceled"))
            self.settle(done, message_id)
        return done is not None

    def hold(self) -> None:
        """Keep every message from going by itself. They stay stored."""
        while self._live:
            message_id, done = self._live.popitem()
            self.settle(done, message_id)

    def settle(
        self,
        done: "asyncio.Future[events.TurnFinished]",
        message_id: str,
        error: events.Failure | None = None,
    ) -> None:
        """Resolve the future of a message that has had no turn."""
        status: events.TurnStatus = "failed" if error else "canceled"
        _settle(done, events.TurnFinished(status, error, session=self._session, turn=message_id))

    def _find(self, message_id: str) -> QueuedMessage:
        for message in self.waiting():
            if message.id == message_id:
                return message
        raise StudioError("That message is no longer waiting.", code="not_waiting")


def _settle(done: "asyncio.Future[events.TurnFinished]", ending: events.TurnFinished) -> None:
    if not done.done():
        done.set_result(ending)


def end_with(
    turn: "asyncio.Future[events.TurnFinished]", done: "asyncio.Future[events.TurnFinished]"
) -> None:
    """Resolve a message's future with the last event of the turn that took it."""

    def on_done(_: object) -> None:
        _settle(done, events.TurnFinished("canceled") if turn.cancelled() else turn.result())

    turn.add_done_callback(on_done)
