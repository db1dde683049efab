"""What each tweak was before the creator moved it. This is kept outside the game."""

import contextlib
from pathlib import Path

import msgspec

from studio.base.config_files import write_whole
from studio.base.errors import StudioError
from studio.base.paths import data_folder
from studio.workspace.tweaks.format import Value

Moves = dict[str, tuple[Value, Value]]
"""By name: what it was, and what the creator made it."""


def load_moves(game_id: str) -> Moves:
    try:
        return msgspec.json.decode(_path(game_id).read_bytes(), type=Moves)
    except (OSError, msgspec.DecodeError):
        return {}


def save_moves(game_id: str, moves: Moves) -> None:
    """Save the moves, ignoring a failure: Reset then still works until the game is closed."""
    with contextlib.suppress(OSError, StudioError):
        write_whole(_path(game_id), msgspec.json.encode(moves))


def _path(game_id: str) -> Path:
    return data_folder("tweaks", "1") / f"{game_id}.json"
