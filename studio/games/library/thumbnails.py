"""A game's picture on Home."""

import contextlib
import os
from collections.abc import Sequence
from pathlib import Path

from studio.base.config.config_files import write_whole
from studio.base.errors import StudioError
from studio.games.library.library import Game


def best_screenshot(screenshots: Sequence[str]) -> Path | None:
    """Pick from a play-test's screenshots. The first is the title; the largest PNG shows most."""
    with contextlib.suppress(OSError, ValueError):
        return Path(max(screenshots[1:] or screenshots, key=os.path.getsize))
    return None


def keep_thumbnail(game: Game, picture: Path) -> None:
    """Save a picture as the game's thumbnail, ignoring any failure. Blocks."""
    with contextlib.suppress(OSError, StudioError):
        write_whole(game.thumbnail, picture.read_bytes())
