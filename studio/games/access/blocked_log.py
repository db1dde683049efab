"""The lasting record of what was blocked for each game. The calls block."""

import contextlib
from collections.abc import Iterable
from typing import Literal, NamedTuple

from studio.base.sqlite.database import Database

Role = Literal["agent", "page", "own", "server", "install", "script", "other"]
"""The agent's commands, the game's page, a signed-in agent itself, an MCP server, an install, a
dev server or a build, and anything else. Only for the first two can a permit open anything."""

KEPT = 25  # For each game and role, so that a page's flood cannot push out what the agent tried.
MAX_TARGET = 1000

MIGRATIONS = (
    (
        """CREATE TABLE blocks (
            game TEXT NOT NULL, role TEXT NOT NULL, who TEXT NOT NULL, kind TEXT NOT NULL,
            target TEXT NOT NULL, time REAL NOT NULL,
            PRIMARY KEY (game, role, who, kind, target))""",
    ),
)


class BlockedAccess(NamedTuple):
    role: Role
    who: str
    """In words, such as "The dev server"."""
    kind: Literal["site", "read", "write"]
    target: str
    time: float
    """When it last happened."""


def add_blocks(game_id: str, blocks: Iterable[BlockedAccess]) -> None:
    """Save blocks, and drop all but the latest `KEPT` of each role."""
    with _opened() as database:
        for block in blocks:
            database.query("REPLACE INTO blocks VALUES (?, ?, ?, ?, ?, ?)", game_id, *block)
        database.query(
            "DELETE FROM blocks WHERE rowid IN (SELECT id FROM (SELECT rowid AS id, row_number() "
            "OVER (PARTITION BY role ORDER BY time DESC, rowid DESC) AS place "
            "FROM blocks WHERE game = ?) WHERE place > ?)",
            *(game_id, KEPT),
        )


def read_blocks(game_id: str) -> list[BlockedAccess]:
    """Read a game's blocks, latest first."""
    with _opened() as database:
        rows = database.query(
            "SELECT role, who, kind, target, time FROM blocks WHERE game = ? "
            "ORDER BY time DESC, rowid DESC",
            game_id,
        )
    return [BlockedAccess(*row) for row in rows]


def clear_blocks(game_id: str) -> None:
    with _opened() as database:
        database.query("DELETE FROM blocks WHERE game = ?", game_id)


def _opened() -> contextlib.closing[Database]:
    return contextlib.closing(Database("blocked.db", MIGRATIONS))
