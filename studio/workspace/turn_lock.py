"""Lets one turn at a time work on a game, across processes, and ends with its holder."""

import asyncio
import contextlib
import time
from pathlib import Path

from studio.base.errors import StudioError
from studio.base.locks import FileLock
from studio.base.paths import data_folder

_POLL_SECONDS = 0.2
_STOP_SECONDS = 30  # The turn still has to save its closing checkpoint.


def _stop_request(game_id: str) -> Path:
    """Return the path of the file whose presence asks the game's turn to stop."""
    return data_folder("locks") / f"{game_id}.wanted"


class TurnLock:
    """The right to change one game, which its holder can be asked to give up."""

    def __init__(self, lock: FileLock, stop_request: Path) -> None:
        self._lock, self._stop_request = lock, stop_request

    @classmethod
    def take(cls, game_id: str) -> "TurnLock | None":
        """Take the game's lock without waiting. Return None if another holds it."""
        try:
            with contextlib.ExitStack() as undo:
                lock = undo.enter_context(FileLock(data_folder("locks") / game_id))
                _stop_request(game_id).unlink(missing_ok=True)
                undo.pop_all()
        except BlockingIOError:
            return None
        except OSError as error:
            raise StudioError(
                f"The studio's data folder cannot be used: {error}.",
                "Check that its disk has room and that you may write there.",
                code="storage_failed",
            ) from None
        return cls(lock, _stop_request(game_id))

    @classmethod
    async def seize(cls, game_id: str) -> "TurnLock":
        """Ask the turn that holds it to stop, in whichever process it runs, and then take it."""
        deadline = time.monotonic() + _STOP_SECONDS
        while (lock := cls.take(game_id)) is None:
            if time.monotonic() > deadline:
                raise StudioError(
                    "The agent is working on this game, and did not stop when asked.",
                    "Stop it where it was started, and try again.",
                    code="busy",
                )
            _stop_request(game_id).touch()
            await asyncio.sleep(_POLL_SECONDS / 4)
        return lock

    async def until_wanted(self) -> None:
        """Wait until `seize` asks for the lock."""
        while not self._stop_request.exists():
            await asyncio.sleep(_POLL_SECONDS)

    def release(self) -> None:
        self._lock.release()
