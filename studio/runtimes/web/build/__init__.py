"""Builds a game or a checkpoint in a temporary copy. The game's own folder never changes."""

from studio.runtimes.web.build.copies import copy_of
from studio.runtimes.web.build.output import Built
from studio.runtimes.web.build.run_build import build

__all__ = ["Built", "build", "copy_of"]
