"""Tells what a game's folder holds. Reads only, and runs nothing."""

from studio.runtimes.web.project.model import Project
from studio.runtimes.web.project.reader import read_project

__all__ = ["Project", "read_project"]
