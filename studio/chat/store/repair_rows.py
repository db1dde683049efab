"""Makes usable chats of the rows that were saved from a damaged file."""

import sqlite3
from collections.abc import Callable
from typing import TypeVar

import msgspec

from studio.base.errors import StudioError
from studio.base.sqlite.database import Database

T = TypeVar("T")

_GARBLED = (msgspec.DecodeError, UnicodeDecodeError)
_JSON = {"events": ("body",), "waiting": ("body", "attached"), "sessions": ("model", "usage")}


def read_rows(
    database: Database, decode: Callable[..., T], statement: str, *values: object
) -> list[T]:
    """Decode a query's rows, and mend the database if one is garbled.

    SQLite has no checksums, so damage inside a value shows only here.
    """
    try:
        try:
            return [decode(*row) for row in database.query(statement, *values)]
        except msgspec.ValidationError:  # Sound JSON, which this version does not know.
            raise
        except _GARBLED:
            database.mend()
        return [decode(*row) for row in database.query(statement, *values)]
    except _GARBLED as error:
        raise StudioError(
            f"This chat holds something that cannot be read: {error}.",
            "Update Playpen Studio, or start a new chat. The game itself is not affected.",
            code="data_damaged",
        ) from None


def repair_rows(connection: sqlite3.Connection, is_whole: bool) -> str:
    """Delete the garbled rows of a salvaged database, and say for the creator what was lost."""
    connection.create_function("garbled", 1, _garbled)
    for table, columns in _JSON.items():
        bad = " OR ".join(f"garbled(CAST({column} AS BLOB))" for column in columns)
        is_whole &= not connection.execute(f"DELETE FROM {table} WHERE {bad}").rowcount
    if is_whole:
        return "It has been mended, and your chats are whole."
    # What was lost may have taken back a yes, so no earlier answer counts.
    connection.execute(
        "DELETE FROM events WHERE type IN ('approval_requested', 'approval_answered', 'installed')"
    )
    return (
        "Some chats or messages may be missing; all that could be read is back. Your games and "
        "checkpoints are not affected. You may be asked again what the agent may do, and a new "
        "chat starts with the usual profile, so check that before you send."
    )


def _garbled(body: bytes | None) -> bool:
    try:
        if body is not None:
            msgspec.json.decode(body)
    except _GARBLED:
        return True
    return False
