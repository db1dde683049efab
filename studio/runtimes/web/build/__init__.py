"""Builds a game or a checkpoint in a temporary copy. The game's own folder never changes."""

from studio.games.building.copies import copy_of
from studio.games.building.output import Built
from studio.games.building.running import build

__all__ = ["Built", "build", "copy_of"]
