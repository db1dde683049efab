"""Where the pictures of a chat's play-tests, checks and steps of play are kept."""

import shutil
import time
from pathlib import Path

from studio.base.paths import data_folder

_KEPT = 50  # Of each kind and game, at about 1 MB each.


def new_picture_folder(game_id: str, kind: str = "chat") -> Path:
    """Name a folder for one run's pictures, and remove the oldest ones of its kind."""
    kept = data_folder("playtests", game_id, kind)
    for old in sorted(kept.iterdir())[:-_KEPT]:
        shutil.rmtree(old, ignore_errors=True)
    return kept / str(time.time_ns())
