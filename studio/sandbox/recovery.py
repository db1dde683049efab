"""Looks into the quarantine, and puts things back."""

from .protection import quarantine
from .protection.ledger import Ledger


def quarantined() -> list[quarantine.Item]:
    """Oldest first."""
    return quarantine.items()


def put_back(item_id: str) -> str:
    """Return an item to its game, and say where. Raises Refused while a run is live there."""
    ledger = Ledger()
    try:
        return ledger.put_back(item_id)
    finally:
        ledger.index.close()
