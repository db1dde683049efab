"""What each start does about a studio that was killed. After a clean end it finds nothing to do."""

import contextlib
import os
from pathlib import Path

from studio.base.errors import StudioError
from studio.base.paths import OPEN_STEPS, REWIND_JOURNAL
from studio.base.temp_files import sweep
from studio.games.library import Game, Library
from studio.sandbox.host.locations import locations
from studio.sandbox.host.recovery import finish_crashed_runs


def recover(library: Library) -> None:
    """Clean up after killed runs, record cut-off steps, and finish such rewinds. It blocks.

    What it cannot do now is done, or refused in the open, at the game's next use.
    """
    finish_crashed_runs()
    sweep()
    for game in _games(library, _being_rewound() | _with_open_steps()):
        from studio.runtimes.detect import checkpoints_of

        with contextlib.suppress(StudioError):
            game.check_there()
            checkpoints_of(game).recover()


def rewind_note(game_id: str) -> Path:
    """Name the note that exists from before a rewind's first change until the chat is told."""
    return Path(locations().data, "rewinds", "1", game_id)


def being_rewound(library: Library) -> list[Game]:
    """List the games whose files or chat a rewind has yet to finish with."""
    return _games(library, _being_rewound())


def _being_rewound() -> set[str]:
    found = {each.name for each in _stores() if (each / REWIND_JOURNAL).exists()}
    return found.union(_names_in(rewind_note("")))


def _with_open_steps() -> set[str]:
    return {each.name for each in _stores() if _names_in(each / OPEN_STEPS)}


def _stores() -> list[Path]:
    folder = Path(locations().data, "checkpoints")
    return [folder / name for name in _names_in(folder)]


def _names_in(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def _games(library: Library, found: set[str]) -> list[Game]:
    with contextlib.suppress(StudioError):
        return [game for game in library.games() if game.id in found] if found else []
    return []
