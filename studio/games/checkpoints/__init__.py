"""Saved states of a game's files, kept outside the game, and the way back to any of them."""

from studio.games.checkpoints.agent_step import AgentStep
from studio.games.checkpoints.authorship import UnsureVersion
from studio.games.checkpoints.exclusions import LeftOut
from studio.games.checkpoints.open_steps import Scope
from studio.games.checkpoints.rewind.rewinding import RewindForecast
from studio.games.checkpoints.server_step import ServerStep
from studio.games.checkpoints.storage.log import Checkpoint
from studio.games.checkpoints.timeline import Checkpoints, TimelineEntry

__all__ = [
    "AgentStep",
    "Checkpoint",
    "Checkpoints",
    "LeftOut",
    "RewindForecast",
    "Scope",
    "ServerStep",
    "TimelineEntry",
    "UnsureVersion",
]
