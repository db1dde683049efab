"""What each tweak was before the creator moved it, and the moves that are not yet in the game.

Both are kept outside the game.
"""

import contextlib
from pathlib import Path

import msgspec

from studio.base.config.config_files import write_whole
from studio.base.errors import StudioError
from studio.base.paths import data_folder
from studio.workspace.tweaks.format import Value

Moves = dict[str, tuple[Value, Value]]
"""By name: what it was, and what the creator made it."""


def load_moves(game_id: str, *, unsaved: bool = False) -> Moves:
    try:
        return msgspec.json.decode(_path(game_id, unsaved).read_bytes(), type=Moves)
    except (OSError, msgspec.DecodeError):
        return {}


def save_moves(game_id: str, moves: Moves, *, unsaved: bool = False) -> None:
    """Save the moves, ignoring a failure: they are then still known until the game is closed."""
    with contextlib.suppress(OSError, StudioError):
        if moves:
            write_whole(_path(game_id, unsaved), msgspec.json.encode(moves))
        else:
            _path(game_id, unsaved).unlink()


def _path(game_id: str, unsaved: bool) -> Path:
    return data_folder("tweaks", "1") / f"{game_id}{'.unsaved' * unsaved}.json"
