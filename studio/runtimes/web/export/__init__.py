"""Turns a game into a zip for itch.io, in two steps: `prepare` builds and checks, `write` saves."""

from studio.runtimes.export_result import FailedCheck, LeftOut, Mended, Prepared, Written
from studio.runtimes.web.export.preparation import prepare
from studio.runtimes.web.export.zip_writer import write

__all__ = ["FailedCheck", "LeftOut", "Mended", "Prepared", "Written", "prepare", "write"]
