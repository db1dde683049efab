"""Acts on runs and the quarantine from any process, on any platform. The calls block."""

import contextlib
import os
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from ..errors import SandboxError
from . import interpreter
from .locations import locations

if TYPE_CHECKING:
    from ..protection.ledger import Ledger

_STOP_SECONDS = 10


class Quarantined(NamedTuple):
    """An item in quarantine, with the host's paths."""

    id: str
    path: str
    """Where it came from."""
    created: float
    kept_at: str
    replaced: bool


def quarantined() -> list[Quarantined]:
    """List what is in quarantine, oldest first."""
    if interpreter.through_wsl():
        from ..windows import recovery

        return [Quarantined(**item) for item in recovery.quarantined()]
    from ..protection import quarantine

    return [Quarantined(*item) for item in quarantine.items()]


def put_back(item_id: str) -> str:
    """Return an item to its game, and say where. Raises Refused while a run is live there."""
    if interpreter.through_wsl():
        from ..windows import recovery

        return recovery.put_back(item_id)
    with _ledger() as ledger:
        return ledger.put_back(item_id)


def discard(item_id: str) -> None:
    """Delete an item for good. Raises Refused."""
    if interpreter.through_wsl():
        from ..windows import recovery

        recovery.discard(item_id)
        return
    from ..protection import quarantine

    with _ledger() as ledger, ledger.locked_between_runs():
        quarantine.discard(item_id)


def stop_runs(game: str) -> None:
    """End every run that can write in a game's real folder, and wait until they have gone."""
    if interpreter.through_wsl():
        from ..windows import recovery

        recovery.stop_runs(game)
        return
    deadline = time.monotonic() + _STOP_SECONDS
    with _ledger() as ledger:
        while ledger.stop_runs(game):
            if time.monotonic() > deadline:
                raise SandboxError(f"Something still runs in {game}. Stop it and try again.")
            time.sleep(0.05)


def finish_crashed_runs() -> None:
    """Clean up after crashed runs now. The next run still reports what was quarantined.

    On Windows it is left to that sandbox, as starting WSL would delay every start.
    """
    if interpreter.through_wsl():
        return
    with contextlib.suppress(OSError):
        if os.listdir(os.path.join(locations().data, "sandbox/runs")):
            with _ledger() as ledger, ledger.locked_between_runs():
                pass
    with contextlib.suppress(OSError):
        if os.listdir(private := os.path.join(locations().cache, "sandbox/private")):
            from ..private_folders import remove_abandoned

            with remove_abandoned(os.path.realpath(private)):
                pass


@contextlib.contextmanager
def _ledger() -> Iterator["Ledger"]:
    from ..protection.ledger import Ledger

    ledger = Ledger()
    with contextlib.closing(ledger.index):
        yield ledger
