"""Lets one turn at a time work on a game, across processes, and ends with its holder.

An exclusive SQLite transaction is such a lock on every platform.
"""

import asyncio
import sqlite3
import time
from pathlib import Path

from studio.base.errors import StudioError
from studio.base.paths import data_folder

_LOOK_SECONDS = 0.2
_PATIENCE_SECONDS = 30  # The turn still has to save its closing checkpoint.


def _plea(game_id: str) -> Path:
    """While this file exists, somebody wants the game's turn to stop."""
    return data_folder("locks") / f"{game_id}.wanted"


class TurnLock:
    def __init__(self, connection: sqlite3.Connection, plea: Path) -> None:
        self._connection, self._plea = connection, plea

    @classmethod
    def take(cls, game_id: str) -> "TurnLock | None":
        """None if a turn holds it."""
        try:
            connection = sqlite3.connect(data_folder("locks") / game_id, 0, isolation_level=None)
            try:
                connection.execute("PRAGMA journal_mode = OFF")
                connection.execute("BEGIN EXCLUSIVE")
                _plea(game_id).unlink(missing_ok=True)
            except (sqlite3.Error, OSError):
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
        return cls(connection, _plea(game_id))

    @classmethod
    async def seize(cls, game_id: str) -> "TurnLock":
        """Ask the turn that holds it to stop, in whichever process it runs, and then take it."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while (lock := cls.take(game_id)) is None:
            if time.monotonic() > deadline:
                raise StudioError(
                    "The agent is working on this game, and did not stop when asked.",
                    "Stop it where it was started, and try again.",
                    code="busy",
                )
            _plea(game_id).touch()
            await asyncio.sleep(_LOOK_SECONDS / 4)
        return lock

    async def until_wanted(self) -> None:
        while not self._plea.exists():
            await asyncio.sleep(_LOOK_SECONDS)

    def release(self) -> None:
        self._connection.close()
