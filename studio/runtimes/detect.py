"""Lists the runtimes, and picks the one for a folder. To add a runtime, add it to RUNTIMES."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from studio.games.checkpoints import Checkpoints
from studio.games.library import Game
from studio.runtimes.godot.runtime import GodotRuntime
from studio.runtimes.interface import Runtime
from studio.runtimes.web.runtime import WebRuntime

if TYPE_CHECKING:
    from studio.files.folder import Folder
    from studio.files.walk import WalkEntry
    from studio.runtimes.assets import AssetRoot

BROWSER: Runtime = WebRuntime()
RUNTIMES: tuple[Runtime, ...] = (GodotRuntime(), BROWSER)
"""The first that recognises a folder plays it. The browser takes any, so it stays last."""


def runtime_for(folder: Path) -> Runtime:
    """Pick the runtime for the folder as it is now: a turn can turn an empty one into any game."""
    return next(runtime for runtime in RUNTIMES if runtime.recognises(folder))


def asset_root_of(folder: Path) -> AssetRoot:
    """Find where the game keeps its assets. Blocks, and raises StudioError."""
    return runtime_for(folder).asset_root(folder)


def checkpoints_of(game: Game) -> Checkpoints:
    return Checkpoints(game, is_installed)


def is_installed(name: str, path: str) -> bool:
    """Whether any runtime keeps only packages or a cache in this folder.

    All are asked, so that a checkpoint skips the same after a rewind has changed the runtime.
    """
    for runtime in RUNTIMES:  # noqa: SIM110  It runs for each folder of each checkpoint.
        if runtime.is_installed(name, path):
            return True
    return False


def is_generated(parent: Folder, name: str, path: str) -> bool:
    """Whether any runtime generates this folder."""
    return any(runtime.is_generated(parent, name, path) for runtime in RUNTIMES)


def is_rebuilt(entry: WalkEntry) -> bool:
    """Whether any runtime makes this again at a game's first start."""
    return any(runtime.is_rebuilt(entry) for runtime in RUNTIMES)
