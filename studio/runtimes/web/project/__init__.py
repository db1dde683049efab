"""Tells what a game's folder holds. Reads only, and runs nothing."""

from studio.games.project.model import Project
from studio.games.project.reading import read_project

__all__ = ["Project", "read_project"]
