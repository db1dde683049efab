"""Lets one turn at a time work on a game, across processes, and ends with its holder.

An exclusive SQLite transaction is such a lock on every platform.
"""

import sqlite3

from studio.base.errors import StudioError
from studio.base.paths import data_folder


class TurnLock:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    @classmethod
    def take(cls, game_id: str) -> "TurnLock | None":
        """None if a turn holds it."""
        try:
            connection = sqlite3.connect(data_folder("locks") / game_id, 0, isolation_level=None)
            try:
                connection.execute("PRAGMA journal_mode = OFF")
                connection.execute("BEGIN EXCLUSIVE")
            except sqlite3.Error:
                connection.close()
                raise
        except (sqlite3.Error, OSError) as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                return None
            raise StudioError(
                f"The studio's data folder cannot be used: {error}.",
                "Check that its disk has room and that you may write there.",
                code="storage_failed",
            ) from None
        return cls(connection)

    def release(self) -> None:
        self._connection.close()
