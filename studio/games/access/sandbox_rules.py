"""The folders that a sandbox opens and hides for one game, before any rule of the user's."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from studio.games.library import Game, games_root
from studio.sandbox.host.search_path import toolchain_path


def rules_for_game(
    folder: Path, library: Iterable[Game], also_writable: Iterable[str | Path] = ()
) -> dict[str, Any]:
    """Return the arguments of `ProcessSandbox.create` that open one game and hide the others."""
    return {
        "writable_roots": [folder, *also_writable],
        "path_resolver": toolchain_path,
        "games_root": games_root(),
        "other_games": [game.folder for game in library if game.folder != folder],
    }
