"""Turns a game into a zip for itch.io, in two steps: `prepare` builds and checks, `write` saves."""

from studio.games.export.model import FailedCheck, LeftOut, Mended, Prepared, Written
from studio.games.export.preparing import prepare
from studio.games.export.writing import write

__all__ = ["FailedCheck", "LeftOut", "Mended", "Prepared", "Written", "prepare", "write"]
