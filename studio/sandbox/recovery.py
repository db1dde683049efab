"""Acts on runs and the quarantine from any process. The calls block."""

import contextlib
import time
from collections.abc import Iterator

from .errors import SandboxError
from .protection import quarantine
from .protection.ledger import Ledger

_STOP_SECONDS = 10


def quarantined() -> list[quarantine.Item]:
    """Oldest first."""
    return quarantine.items()


def put_back(item_id: str) -> str:
    """Return an item to its game, and say where. Raises Refused while a run is live there."""
    with _ledger() as ledger:
        return ledger.put_back(item_id)


def stop_runs(game: str) -> None:
    """End every run that can write in a game's real folder, and wait until they have gone."""
    deadline = time.monotonic() + _STOP_SECONDS
    with _ledger() as ledger:
        while ledger.stop_runs(game):
            if time.monotonic() > deadline:
                raise SandboxError(f"Something still runs in {game}. Stop it and try again.")
            time.sleep(0.05)


@contextlib.contextmanager
def _ledger() -> Iterator[Ledger]:
    ledger = Ledger()
    with contextlib.closing(ledger.index):
        yield ledger
