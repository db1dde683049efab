"""A game's picture on Home."""

import contextlib
from pathlib import Path

from studio.base.config_files import write_whole
from studio.base.errors import StudioError
from studio.games.library.library import Game


def keep_thumbnail(game: Game, picture: Path) -> None:
    """Save a picture as the game's thumbnail, ignoring any failure. Blocks."""
    with contextlib.suppress(OSError, StudioError):
        write_whole(game.thumbnail, picture.read_bytes())
