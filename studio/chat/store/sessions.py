"""What is kept about each chat beside its events."""

import contextlib
import os
import secrets
import shutil
import time
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from studio.base.errors import StudioError
from studio.base.records.conversation import ModelChoice, Usage
from studio.base.sqlite.database import Database
from studio.chat.store.draft_attachments import keep_attachments
from studio.chat.store.repair_rows import read_rows
from studio.sandbox.host.agent_homes import agent_homes

KEPT_DELETED_SECONDS = 30 * 86400

_KEPT_IN = {
    **dict.fromkeys(("events", "files", "waiting"), "session"),
    "drafts": "place",
    "sessions": "id",
}


class ChatSession(NamedTuple):
    """One chat's row. The fields are the table's columns."""

    id: str
    game: str
    used: float
    name: str = ""
    """Empty until its first message."""
    model: ModelChoice | None = None
    profile: str = "default"
    pinned: bool = False
    """Whether its profile can never be changed."""
    key: str | None = None
    """The outside identity whose chat it is."""
    deleted: float | None = None
    usage: Usage | None = None
    context_size: int = 0
    cap_tokens: int | None = None
    cap_dollars: float | None = None


_COLUMNS = ", ".join(ChatSession._fields)


class ChatSessions:
    def __init__(self, database: Database) -> None:
        self._database = database

    def create(self, game_id: str, **fields: Any) -> ChatSession:
        session = ChatSession(secrets.token_hex(8), game_id, time.time(), **fields)
        self._database.query(
            f"INSERT INTO sessions (created, {_COLUMNS}) VALUES (?{', ?' * len(session)})",
            *map(_stored, (session.used, *session)),
        )
        return session

    def get(self, session_id: str) -> ChatSession:
        for session in self._where("id = ?", session_id):
            return session
        raise StudioError("There is no such chat.", code="no_session")

    def of_game(self, game_id: str) -> list[ChatSession]:
        """List a game's chats that are not deleted, last used first."""
        return self._where("game = ? AND deleted IS NULL ORDER BY used DESC, rowid DESC", game_id)

    def change(self, session_id: str, **fields: object) -> None:
        assert fields.keys() <= set(ChatSession._fields)
        self._database.query(
            f"UPDATE sessions SET {', '.join(f'{name} = ?' for name in fields)} WHERE id = ?",
            *map(_stored, (*fields.values(), session_id)),
        )

    def forget_long_deleted(self, seconds: float = KEPT_DELETED_SECONDS) -> None:
        """Erase the chats that were deleted long ago.

        A chat's row goes last, so work that is cut short is done again.
        """
        for session in self._where("deleted < ?", time.time() - seconds):
            for home in agent_homes():
                if home.name.startswith(f"{session.id}-"):
                    remove_folder(home)
            keep_attachments(session.id, ())
            for table, column in _KEPT_IN.items():
                self._database.query(f"DELETE FROM {table} WHERE {column} = ?", session.id)

    def _where(self, condition: str, *values: object) -> list[ChatSession]:
        statement = f"SELECT {_COLUMNS} FROM sessions WHERE {condition}"
        return read_rows(self._database, _read, statement, *values)


def remove_folder(home: Path) -> None:
    """Delete an agent's home, even if it holds read-only folders. Links are not followed."""
    for parent, folders, _ in os.walk(home):
        for folder in (Path(parent, name) for name in folders):
            with contextlib.suppress(OSError):
                if not folder.is_symlink():
                    folder.chmod(0o700)
    shutil.rmtree(home, ignore_errors=True)


def _read(*columns: Any) -> ChatSession:
    row = dict(zip(ChatSession._fields, columns, strict=True))
    for name, kind in (("model", ModelChoice), ("usage", Usage)):
        row[name] = row[name] and msgspec.json.decode(row[name], type=kind)
    row["pinned"] = bool(row["pinned"])
    return ChatSession(**row)


def _stored(value: object) -> object:
    return msgspec.json.encode(value) if isinstance(value, msgspec.Struct) else value
