"""A second record of which folder is which game, for when the library's own file is damaged.

A game's rules, chats and checkpoints are filed under its id, so with a new id it would lose its
denies. Permits are not recorded: those are asked for again.
"""

import contextlib
import sqlite3
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from studio.base.errors import StudioError
from studio.base.paths import data_folder

_COLUMNS = "id, folder, title, mark, removed, displaced"

Query = Callable[..., list[Any]]


@dataclass
class _BackupIndex:
    games: list[tuple[str, bytes, str, str, int, int]] = field(default_factory=list)
    places: list[tuple[str, bytes]] = field(default_factory=list)


def keep(query: Query) -> None:
    """Bring the index up to date. On a full disk it falls behind until the next game is opened."""
    import msgspec  # Slow to load, and most commands only read the library.

    from studio.base.config.config_files import write_whole

    now = _BackupIndex(
        query(f"SELECT {_COLUMNS} FROM games ORDER BY rowid"),
        query("SELECT name, folder FROM places"),
    )
    with contextlib.suppress(OSError, StudioError):
        if now != _read():
            write_whole(_path(), msgspec.json.encode(now))


def restore(query: Query) -> None:
    """Add to the library what the index has and it lacks."""
    kept = _read()
    for game in kept.games:
        query(
            f"INSERT OR IGNORE INTO games ({_COLUMNS}, opened) VALUES (?, ?, ?, ?, ?, ?, ?)",
            *(*game, time.time()),
        )
    for place in kept.places:
        query("INSERT OR IGNORE INTO places VALUES (?, ?)", *place)


def repair_rows(connection: sqlite3.Connection, is_whole: bool) -> str:
    """Complete a salvaged library from the index, and say what the creator has left."""
    connection.execute("DELETE FROM games WHERE typeof(folder) != 'blob'")
    restore(lambda statement, *values: connection.execute(statement, values).fetchall())
    if is_whole:
        return "It has been mended, and your list of games is whole."
    if not _read().games:
        return "Your games’ folders are untouched. If one is not in your list, open its folder."
    return (
        "Your games are back in the list, with their chats, checkpoints and rules. "
        "You may be asked again about their sites and folders."
    )


def _read() -> _BackupIndex:
    import msgspec

    try:
        return msgspec.json.decode(_path().read_bytes(), type=_BackupIndex)
    except (OSError, ValueError, msgspec.DecodeError):
        return _BackupIndex()


def _path() -> Path:
    return data_folder("roster", "1") / "games.json"
