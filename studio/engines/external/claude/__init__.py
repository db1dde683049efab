"""Claude Code, over its stream-json control protocol."""

from studio.engines.external.claude.turn import run

UNASKED = ""

__all__ = ["UNASKED", "run"]
