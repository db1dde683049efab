"""What a game has stored in the preview's browser: progress, scores and options."""

import shutil
import time

from studio.base.errors import StudioError
from studio.games.library.library import Game

_TRIES, _PAUSE_SECONDS = 20, 0.1  # The browser closes its files a moment after its last page.


def clear_saves(game: Game) -> None:
    """Delete what the game has stored. No view may have the game open. Blocks."""
    for tries_left in reversed(range(_TRIES)):
        try:
            if game.saves.exists():
                shutil.rmtree(game.saves)
            return
        except OSError as error:
            if not tries_left:
                raise StudioError(
                    f"The saved game could not be cleared: {error.strerror}.",
                    f"Check that {game.saves} can be written to.",
                ) from error
            time.sleep(_PAUSE_SECONDS)
