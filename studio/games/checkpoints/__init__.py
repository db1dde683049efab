"""Saved states of a game's files, kept outside the game, and the way back to any of them."""

from studio.games.checkpoints.log import Checkpoint
from studio.games.checkpoints.timeline import Checkpoints, TimelineEntry

__all__ = ["Checkpoint", "Checkpoints", "TimelineEntry"]
