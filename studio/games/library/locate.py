"""Looks for every game's folder. It blocks, and touches no database, so it can run in a thread."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from studio.games.library.folder_identity import find_marked
from studio.games.library.library import Game


class GameLocations(NamedTuple):
    """The games whose folders are no longer at their paths."""

    moved: dict[Game, Path]
    """The new path of each game whose folder was found with certainty."""
    missing: list[Game]


def look_for(games: Sequence[Game], games_root: Path) -> GameLocations:
    gone = [game for game in games if not game.is_there()]
    beside = (game.folder.parent for game in gone)
    found = find_marked({game.mark for game in gone}, beside, games_root)
    moved = {game: found[game.mark] for game in gone if game.mark in found}
    return GameLocations(moved, [game for game in gone if game not in moved])
