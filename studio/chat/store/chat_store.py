"""Every chat and its events, in one SQLite file."""

import asyncio
import itertools
import math
import time
from collections.abc import Iterator, Sequence

import msgspec

from studio.base.records.conversation import File
from studio.base.records.events import (
    AssistantMessage,
    Compacted,
    Event,
    Playtested,
    Rewound,
    TurnStarted,
    UserMessage,
)
from studio.base.sqlite.database import Database
from studio.base.text import whole_text
from studio.chat.store.repair_rows import read_rows, repair_rows
from studio.chat.store.sessions import ChatSessions

MIGRATIONS = (
    (
        """CREATE TABLE sessions (
            id TEXT PRIMARY KEY, game TEXT NOT NULL, created REAL NOT NULL, model BLOB)""",
        "CREATE INDEX sessions_of_game ON sessions (game)",
        """CREATE TABLE events (
            session TEXT NOT NULL, seq INTEGER NOT NULL, turn TEXT NOT NULL, type TEXT NOT NULL,
            body BLOB NOT NULL, PRIMARY KEY (session, seq))""",
        "CREATE TABLE drafts (place TEXT PRIMARY KEY, text TEXT NOT NULL)",
    ),
    ("ALTER TABLE sessions ADD COLUMN profile TEXT NOT NULL DEFAULT 'default'",),
    (
        *(
            f"ALTER TABLE sessions ADD COLUMN {column}"
            for column in (
                *("used REAL NOT NULL DEFAULT 0", "name TEXT NOT NULL DEFAULT ''", "key TEXT"),
                *("pinned INTEGER NOT NULL DEFAULT 0", "deleted REAL", "usage BLOB"),
                *("context_size INTEGER NOT NULL DEFAULT 0", "cap_tokens INTEGER"),
                "cap_dollars REAL",
            )
        ),
        "UPDATE sessions SET used = created",
        "CREATE INDEX events_by_type ON events (session, type, seq)",
        """CREATE TABLE waiting (
            id TEXT PRIMARY KEY, session TEXT NOT NULL, position REAL NOT NULL,
            body BLOB NOT NULL)""",
    ),
    (
        "ALTER TABLE waiting ADD COLUMN attached BLOB",
        """UPDATE waiting SET
            attached = json_extract(CAST(body AS TEXT), '$.pictures', '$.files'),
            body = json_remove(CAST(body AS TEXT), '$.pictures', '$.files')""",
        """CREATE TABLE files (
            session TEXT NOT NULL, seq INTEGER NOT NULL, name TEXT NOT NULL, data BLOB NOT NULL)""",
        "CREATE INDEX files_of_message ON files (session, seq)",
        """UPDATE drafts SET place = coalesce((
            SELECT id FROM sessions WHERE game = place AND key IS NULL AND deleted IS NULL
            ORDER BY used DESC, rowid DESC LIMIT 1), place)""",
    ),
)

_PAGE = 200
_END = 2**62

_decoder: msgspec.json.Decoder[Event] = msgspec.json.Decoder(Event)


class ChatStore:
    def __init__(self) -> None:
        self.database = Database("chats.db", MIGRATIONS, repair_rows)
        self.sessions = ChatSessions(self.database)

    def close(self) -> None:
        self.database.close()

    def append(self, session: str, turn: str, event: Event) -> Event:
        """Store an event and give it back numbered."""
        while True:  # A card between turns can take a number while another process wants it.
            seq = self.last_seq(session) + 1
            event = msgspec.structs.replace(
                event, seq=seq, session=session, turn=turn, time=time.time()
            )
            kind, body = event.__struct_config__.tag, msgspec.json.encode(event)
            if self.database.query(
                "INSERT INTO events VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING RETURNING seq",
                *(session, seq, turn, kind, body),
            ):
                return event

    def last_seq(self, session: str) -> int:
        [(last,)] = self.database.query("SELECT max(seq) FROM events WHERE session = ?", session)
        return int(last or 0)

    def events(
        self, session: str, *, after: int = 0, deltas: bool = True, limit: int | None = None
    ) -> list[Event]:
        return self._decoded(
            "SELECT body FROM events WHERE session = ? AND seq > ? "
            "AND (? OR type != 'text_delta') ORDER BY seq LIMIT ?",
            *(session, after, deltas, -1 if limit is None else limit),
        )

    def current_events(self, session: str, turns: int | None = None) -> list[Event]:
        """List the events without deltas, and without what a rewind has taken back.

        `turns` keeps only the last few.
        """
        found = []
        for event in self._newest_first(session):
            found.append(event)
            if turns is not None and isinstance(event, TurnStarted) and (turns := turns - 1) <= 0:
                break
        return found[::-1]

    async def whole_history(self, session: str) -> list[Event]:
        """Read all the current events. Between pages, the event loop goes on with other work."""
        found: list[Event] = []
        rest = self._newest_first(session)
        while page := list(itertools.islice(rest, _PAGE)):
            found += page
            await asyncio.sleep(0)
        return found[::-1]

    def since_summary(self, session: str) -> list[Event]:
        """List the current events that a model still reads, led by the last summary if any."""
        found, summary = [], None
        for event in self._newest_first(session):
            if summary and event.seq < summary.keep_from:
                break
            if not isinstance(event, Compacted):
                found.append(event)
            elif summary is None:
                summary = event
        return [*filter(None, [summary]), *reversed(found)]

    def last(self, session: str, kind: str, *, before: int = _END) -> Event | None:
        found = self._decoded(
            "SELECT body FROM events INDEXED BY events_by_type "
            "WHERE session = ? AND type = ? AND seq < ? ORDER BY seq DESC LIMIT 1",
            *(session, kind, before),
        )
        return found[0] if found else None

    def last_playtest(self, game_id: str, content: str) -> Playtested | None:
        """Find the latest play-test, in any chat of a game, of the files with this digest."""
        found = (
            event
            for session in self.sessions.of_game(game_id)
            for event in self._decoded(
                "SELECT body FROM events INDEXED BY events_by_type WHERE session = ? "
                "AND type = 'playtest' AND instr(body, ?) ORDER BY seq DESC LIMIT 1",
                *(session.id, f'"content":"{content}"'.encode()),
            )
            if isinstance(event, Playtested)
        )
        return max(found, key=lambda event: event.time, default=None)

    def context_used(self, session: str) -> int:
        """Return the provider's count of tokens for the agent's last request and its reply."""
        for event in itertools.islice(self._newest_first(session), _PAGE):
            if isinstance(event, AssistantMessage) and event.usage.input_tokens:
                return event.usage.input_tokens + event.usage.output_tokens
        return 0

    def copy_events(self, source: str, target: str, before: int | None) -> None:
        """Copy events and files to another chat, with the `seq` that rewinds and summaries use."""
        self.database.query(
            "INSERT INTO events SELECT ?2, seq, turn, type, "
            "CAST(json_set(CAST(body AS TEXT), '$.session', ?2) AS BLOB) "
            "FROM events WHERE session = ?1 AND seq < ?3 AND type != 'text_delta'",
            *(source, target, before or _END),
        )
        self.database.query(
            "INSERT INTO files SELECT ?2, seq, name, data FROM files "
            "WHERE session = ?1 AND seq < ?3 ORDER BY rowid",
            *(source, target, before or _END),
        )

    def keep_files(self, message: UserMessage, files: Sequence[File]) -> None:
        """Store a message's files as attached, whatever becomes of their copies in the game."""
        for file in files:
            row = (message.session, message.seq, file.name, file.data)
            self.database.query("INSERT INTO files VALUES (?, ?, ?, ?)", *row)

    def files(self, message: UserMessage) -> list[File]:
        rows = self.database.query(
            "SELECT name, data FROM files WHERE session = ? AND seq = ? ORDER BY rowid",
            *(message.session, message.seq),
        )
        return [File(name, data) for name, data in rows]

    def cards(self, session: str) -> list[Event]:
        """List the questions and answers that count. A rewind takes back a yes, but never a no."""
        found = self._decoded(
            "SELECT body FROM events INDEXED BY events_by_type WHERE session = ? "
            "AND type IN ('rewound', 'approval_requested', 'approval_answered') ORDER BY seq",
            session,
        )
        current = {event.seq for event in _not_rewound(found)}
        return [e for e in found if e.seq in current or getattr(e, "choice", "no") == "no"]

    def unfinished_turn(self, session: str) -> list[Event]:
        """List the events of a turn that is running or was cut short; usually there are none."""
        for seq, kind in self.database.query(
            "SELECT seq, type FROM events WHERE session = ? "
            "AND type IN ('turn_started', 'turn_finished') ORDER BY seq DESC LIMIT 1",
            session,
        ):
            if kind == "turn_started":
                return self.events(session, after=seq - 1)
        return []

    def draft(self, place: str) -> str:
        rows = self.database.query("SELECT text FROM drafts WHERE place = ?", place)
        return str(rows[0][0]) if rows else ""

    def keep_draft(self, place: str, text: str) -> None:
        self.database.query("INSERT OR REPLACE INTO drafts VALUES (?, ?)", place, whole_text(text))

    def _newest_first(self, session: str) -> Iterator[Event]:
        """Yield the current events, a page at a time, so that a long chat costs no more."""
        before = _END
        while page := self._decoded(
            "SELECT body FROM events WHERE session = ? AND seq < ? AND type != 'text_delta' "
            "ORDER BY seq DESC LIMIT ?",
            *(session, before, _PAGE),
        ):
            for event in page:
                if event.seq < before:
                    yield event
                    before = event.seq
                    if isinstance(event, Rewound) and event.chat_from:
                        before = min(before, event.chat_from)

    def _decoded(self, statement: str, *values: object) -> list[Event]:
        return read_rows(self.database, _decoder.decode, statement, *values)


def _not_rewound(log: Sequence[Event]) -> list[Event]:
    """Drop the events that a rewind took back.

    Undoing a rewind takes back the rewind itself, so what that had hidden counts again.
    """
    current, limit = [], math.inf
    for event in reversed(log):
        if event.seq < limit:
            current.append(event)
            if isinstance(event, Rewound) and event.chat_from:
                limit = event.chat_from
    return current[::-1]
