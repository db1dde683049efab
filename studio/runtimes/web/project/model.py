"""What a game's folder turns out to hold."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

Kind = Literal["empty", "page", "scripts", "other_engine"]


@dataclass(frozen=True)
class Project:
    """How a game plays. Paths are relative to the game, with "/"; its top is the empty string."""

    kind: Kind
    """A "page" plays as its files are. "scripts" needs the game's dev server or its build."""
    page: str = ""
    """The entry page of a "page" game."""
    root: str = ""
    """The folder of the game's package.json, where its scripts run."""
    install_root: str = ""
    """Where packages are installed: `root`, or the workspace above it."""
    scripts: Mapping[str, str] = field(default_factory=dict)
    dev: str | None = None
    """The name of the script that serves the game."""
    build: str | None = None
    needs_packages: bool = False
    """Whether playing it takes packages, installed or not."""
    engine: str = ""
    """For "other_engine", its name."""
