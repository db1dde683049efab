"""Claude Code, over its stream-json control protocol."""

from studio.engines.agents.claude.turn import run

UNASKED = ""

__all__ = ["UNASKED", "run"]
