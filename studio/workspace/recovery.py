"""What each start does about a studio that was killed. After a clean end it finds nothing to do."""

import contextlib
import os
from pathlib import Path

from studio.base.errors import StudioError
from studio.base.paths import REWIND_JOURNAL
from studio.base.temp_files import sweep
from studio.games.library import Game, Library
from studio.sandbox.host.locations import locations
from studio.sandbox.host.recovery import finish_crashed_runs


def recover(library: Library) -> None:
    """Clean up after killed runs, and finish rewinds that were cut off. It blocks.

    What it cannot do now is done, or refused in the open, at the game's next use.
    """
    finish_crashed_runs()
    sweep()
    for game in being_rewound(library):
        from studio.runtimes.detect import checkpoints_of

        with contextlib.suppress(StudioError):
            game.check_there()
            checkpoints_of(game).recover()


def rewind_note(game_id: str) -> Path:
    """Name the note that exists from before a rewind's first change until the chat is told."""
    return Path(locations().data, "rewinds", "1", game_id)


def being_rewound(library: Library) -> list[Game]:
    """List the games whose files or chat a rewind has yet to finish with."""
    found: set[str] = set()
    with contextlib.suppress(OSError):
        stores = Path(locations().data, "checkpoints")
        found |= {each for each in os.listdir(stores) if (stores / each / REWIND_JOURNAL).exists()}
    with contextlib.suppress(OSError):
        found.update(os.listdir(rewind_note("")))
    with contextlib.suppress(StudioError):
        return [game for game in library.games() if game.id in found] if found else []
    return []
