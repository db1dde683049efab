"""Opens one of the studio's SQLite files at the current schema version."""

import contextlib
import errno
import os
import shutil
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from studio.base.errors import StudioError
from studio.base.locks import FileLock
from studio.base.paths import data_folder
from studio.base.sqlite import damaged_files
from studio.base.sqlite.salvage import migrate, read_only, salvage

_BUSY_SECONDS = 10
_MENDING_SECONDS = 120  # Another process may be copying a large file's rows.
_FULL_BYTES = 2**16
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)

RepairRows = Callable[[sqlite3.Connection, bool], str]
"""Repairs the rows saved from a damaged file, and says in words what the creator has left.

It is told whether every row could be read.
"""


def _as_saved(connection: sqlite3.Connection, is_whole: bool) -> str:
    return "All that could be read from it is back."


class Database:
    """One SQLite file, where `migrations[n]` leads from schema version n to n + 1.

    Each statement commits by itself and survives a kill. Every failure is a StudioError.
    A damaged file is kept aside, and one with its readable rows takes its place in every process.
    """

    _connection: sqlite3.Connection

    def __init__(
        self, name: str, migrations: Sequence[Sequence[str]], repair_rows: RepairRows = _as_saved
    ) -> None:
        self._migrations, self._repair_rows = migrations, repair_rows
        self._name, self._file = name, 0
        self.is_new = False
        """Whether the file was missing or empty."""
        with self._explained():
            self._path = data_folder() / name
            self._name = str(self._path)
            self._open()

    def query(self, statement: str, *values: object) -> list[Any]:
        with self._explained():
            if not (is_together := self._is_together()):
                self._follow()
            try:
                return self._connection.execute(statement, values).fetchall()
            except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
                if is_together or not _is_damage(error):
                    raise
            self.mend()
            return self._connection.execute(statement, values).fetchall()

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        """Run the block's queries as one transaction, with no other process writing between them.

        After the code `data_mended` they can be tried again.
        """
        self.query("BEGIN IMMEDIATE")
        try:
            with self._explained(), self._connection:
                yield
        except StudioError as error:
            if error.code != "data_damaged":
                raise
            self.mend()
            message = f"{self._name} was damaged, and has been mended."
            raise StudioError(message, "Try again.", code="data_mended") from error

    def mend(self) -> None:
        """Replace the file with a copy of its readable rows.

        Call it also for damage that only the meaning of a row shows.
        """
        self._connection.close()
        self._is_stale = True
        with self._explained():
            with FileLock(data_folder("locks") / self._path.name, _MENDING_SECONDS):
                if self._file_now() == self._file:
                    self._replace()
            self._connect()

    def close(self) -> None:
        self._connection.close()

    def _connect(self) -> None:
        self._is_stale, self._file = True, self._file_now()
        self._connection = sqlite3.connect(self._path, _BUSY_SECONDS, isolation_level=None)
        self._file = self._file or self._file_now()
        try:
            version = self._version()
            self._connection.execute("PRAGMA synchronous = NORMAL")
            if version < len(self._migrations):
                self._migrate()
        except BaseException:
            self._back_out()
            raise
        self._is_stale, self.is_new = False, version == 0

    def _back_out(self) -> None:
        """Close the connection without changing the file.

        The last connection to close writes the log into the file, unless it may only read.
        """
        with contextlib.ExitStack() as stack:
            with contextlib.suppress(sqlite3.Error, UnicodeDecodeError, OSError):
                if os.path.getsize(f"{self._name}-wal"):
                    stack.enter_context(read_only(self._path)).execute("PRAGMA user_version")
            self._connection.close()

    def _is_together(self) -> bool:
        return not self._is_stale and self._connection.in_transaction

    def _follow(self) -> None:
        """Reconnect if another file has taken this one's place, or if mending has failed."""
        if self._is_stale or self._file_now() not in (0, self._file):
            self._connection.close()
            self._open()

    def _open(self) -> None:
        try:
            self._connect()
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            if not _is_damage(error):
                raise
            self.mend()

    def _file_now(self) -> int:
        try:
            return os.stat(self._name).st_ino
        except FileNotFoundError:
            return 0

    def _replace(self) -> None:
        draft = self._path.with_name(f"{self._path.name}.mending")
        draft.unlink(missing_ok=True)
        try:
            with contextlib.closing(sqlite3.connect(draft, isolation_level=None)) as fresh:
                fresh.execute("PRAGMA journal_mode = OFF")
                fresh.execute("BEGIN")
                outcome = self._repair_rows(fresh, salvage(self._path, fresh, self._migrations))
                fresh.execute(f"PRAGMA user_version = {len(self._migrations)}")
                fresh.execute("COMMIT")
                fresh.execute("PRAGMA journal_mode = WAL")
            damaged_files.swap(self._path, draft, outcome)
        finally:
            draft.unlink(missing_ok=True)

    def _version(self) -> int:
        version: int = self._connection.execute("PRAGMA user_version").fetchone()[0]
        if version > len(self._migrations):
            raise StudioError(
                f"{self._name} was written by a newer Playpen Studio, and has been left as it is.",
                "Update Playpen Studio to open it.",
                code="data_too_new",
            )
        return version

    def _migrate(self) -> None:
        self._use_wal()
        with self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            migrate(self._connection, self._migrations[self._version() :])
            self._connection.execute(f"PRAGMA user_version = {len(self._migrations)}")

    def _use_wal(self) -> None:
        """Switch to WAL, retrying: SQLite does not wait for this, and two first starts can meet."""
        deadline = time.monotonic() + _BUSY_SECONDS
        while True:
            try:
                self._connection.execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.ProgrammingError, sqlite3.IntegrityError):
            raise
        except (sqlite3.DatabaseError, UnicodeDecodeError, OSError) as error:
            if _is_damage(error):
                raise StudioError(
                    f"{self._name} is damaged, and could not be mended.",
                    "Move that file away and start again. Your games are not in it.",
                    code="data_damaged",
                ) from error
            if _is_full(error):
                raise StudioError(
                    "The disk is full, so the studio could not save its work.",
                    "Make room on it, and try again. What was saved before is safe.",
                    code="storage_failed",
                ) from error
            raise StudioError(
                f"{self._name} could not be used: {error}.",
                "Check that its disk has room and that you may write there.",
                code="storage_failed",
            ) from error


def _is_full(error: Exception) -> bool:
    """Tell whether an error comes of a full disk, which SQLite may report as any failed write."""
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code in (sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN):
        with contextlib.suppress(OSError):
            return shutil.disk_usage(data_folder()).free < _FULL_BYTES
    return code == sqlite3.SQLITE_FULL or getattr(error, "errno", 0) == errno.ENOSPC


def _is_damage(error: Exception) -> bool:
    """Tell whether an error means a damaged file, as text that is not UTF-8 does."""
    if isinstance(error, UnicodeDecodeError) or str(error).startswith("Could not decode to UTF-8"):
        return True
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in _DAMAGE or str(error) == "unsupported file format"
