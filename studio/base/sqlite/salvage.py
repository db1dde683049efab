"""Copies the rows that can still be read out of a damaged SQLite file, which is not changed."""

import contextlib
import sqlite3
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

_SMALL_STEPS = 2000  # Past a bad page, row by row. After so many the steps double.
_LAST_ROW = 2**62
_UNREADABLE = (sqlite3.DatabaseError, UnicodeDecodeError, MemoryError)


def salvage(damaged: Path, fresh: sqlite3.Connection, migrations: Sequence[Sequence[str]]) -> bool:
    """Give the empty `fresh` the newest schema and the rows. Return whether that was every row."""
    with read_only(damaged) as old:
        version, is_whole = 0, False
        with contextlib.suppress(*_UNREADABLE):
            old.execute("PRAGMA writable_schema = ON")  # Else a file cut short is not read at all.
            version = max(0, old.execute("PRAGMA user_version").fetchone()[0])
            is_whole = version > 0
        migrate(fresh, migrations[:version])
        tables = fresh.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        for (table,) in tables:
            is_whole &= _copy(old, fresh, table)
        migrate(fresh, migrations[version:])
    return is_whole


def read_only(path: Path) -> contextlib.closing[sqlite3.Connection]:
    return contextlib.closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True))


def migrate(connection: sqlite3.Connection, steps: Sequence[Sequence[str]]) -> None:
    for step in steps:
        for statement in step:
            connection.execute(statement)


def _copy(old: sqlite3.Connection, fresh: sqlite3.Connection, table: str) -> bool:
    columns = [row[1] for row in fresh.execute(f"PRAGMA table_info({table})")]
    names, is_whole = ", ".join(["rowid", *columns]), True
    insert = f"INSERT OR IGNORE INTO {table} ({names}) VALUES (?{', ?' * len(columns)})"
    for row in _rows(old, f"SELECT {names} FROM {table} WHERE rowid >= ? ORDER BY rowid"):
        is_whole &= row is not None and fresh.execute(insert, row).rowcount == 1
    return is_whole


def _rows(old: sqlite3.Connection, statement: str) -> Iterator[tuple[Any, ...] | None]:
    """Yield each readable row, and None for each unreadable stretch."""
    start, misses = 0, 0
    while start < _LAST_ROW:
        # Python reads a row ahead, and drops the good one if that fails: so singly, after a miss.
        try:
            for row in old.execute(statement + " LIMIT 1" * bool(misses), (start,)):
                start = max(start, row[0]) + 1
                yield row
                if misses:
                    misses = 0
                    break
            else:
                return
        except _UNREADABLE:
            yield None
            start += misses and 1 << max(0, misses - _SMALL_STEPS)
            misses += 1
