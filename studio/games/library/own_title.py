"""Names a game that the studio has made after the title that the game shows for itself."""

import contextlib
import re
from pathlib import Path

from studio.base.config.config_files import write_whole
from studio.base.errors import StudioError
from studio.base.paths import data_folder
from studio.games.library.library import Game, Library
from studio.games.library.starters import starters

_PLACEHOLDERS = ("", "game", "my game", "new game", "untitled", "document", "title", "vite app")


def adopt_title(library: Library, game: Game, title: str) -> Game | None:
    """Rename a game to `title`, which is untrusted. Return None if it keeps its name.

    It keeps one that the creator gave it, or gave its folder.
    """
    game, title = library.get(game.id), " ".join(title.split())
    if title.casefold() in _PLACEHOLDERS or game.folder.parent != library.games_root().resolve():
        return None
    if game.title:
        if game.title == title or game.title != _adopted(game):
            return None
    elif title.casefold() in (each.game_name.casefold() for each in starters()):
        return None
    elif re.fullmatch(rf"({re.escape(title)}|.* copy)( \d+)?", game.name):
        return None  # A number or "copy" tells it from another game of that title.
    try:
        renamed = library.rename(game, title)
    except StudioError:
        return None
    with contextlib.suppress(StudioError):  # It then counts as the creator's, and stays.
        write_whole(_file(game), renamed.title.encode())
    return renamed


def _adopted(game: Game) -> str:
    try:
        return _file(game).read_text(encoding="utf-8")
    except (OSError, ValueError):
        return ""


def _file(game: Game) -> Path:
    return data_folder("own-titles", "1") / game.id
