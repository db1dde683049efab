"""The one lock between threads and processes."""

import contextlib
import sqlite3
import subprocess
import sys
import threading

import pytest

from studio.base.locks import FOREVER, FileLock

HOLDS = """import sys
from studio.base.locks import FileLock
lock = FileLock(sys.argv[1])
print(flush=True)
sys.stdin.read()"""


def test_a_lock_has_one_holder_even_within_a_process(tmp_path):
    with FileLock(tmp_path / "a") as first, FileLock(tmp_path / "b"):
        for wait_seconds in (0, 0.05):
            with pytest.raises(BlockingIOError):
                FileLock(tmp_path / "a", wait_seconds)
        first.release()
        second = FileLock(tmp_path / "a")
    with second, pytest.raises(BlockingIOError):  # Releasing the first again freed nothing.
        FileLock(tmp_path / "a")


@pytest.mark.parametrize("wait_seconds", [60, FOREVER])
def test_a_waiter_gets_the_lock_once_its_holder_is_killed(tmp_path, wait_seconds):
    command, pipe = [sys.executable, "-c", HOLDS, tmp_path / "lock"], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe) as holder:
        holder.stdout.readline()
        with pytest.raises(BlockingIOError):
            FileLock(tmp_path / "lock")
        threading.Timer(0.05, holder.kill).start()
        FileLock(tmp_path / "lock", wait_seconds).release()


def test_any_file_serves_as_a_lock_and_is_left_as_it_is(tmp_path):
    with contextlib.closing(sqlite3.connect(tmp_path / "sqlite")) as earlier:
        earlier.execute("BEGIN EXCLUSIVE")
    (tmp_path / "text").write_text("anything")
    for path in tmp_path.iterdir():
        before = path.read_bytes()
        with FileLock(path), pytest.raises(BlockingIOError):
            FileLock(path)
        assert path.read_bytes() == before


def test_a_lock_and_the_first_releases_sqlite_lock_exclude_each_other(tmp_path):
    path = tmp_path / "lock"
    with contextlib.closing(sqlite3.connect(path, 0, isolation_level=None)) as released:
        released.execute("PRAGMA journal_mode = OFF")
        with FileLock(path), pytest.raises(sqlite3.OperationalError, match="locked"):
            released.execute("BEGIN EXCLUSIVE")
        released.execute("BEGIN EXCLUSIVE")
        with pytest.raises(BlockingIOError):
            FileLock(path)
    FileLock(path).release()
