"""The sandbox that a game's processes run in."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from studio.games.access.restrictions import GameSandbox
from studio.games.library import Game, games_root
from studio.sandbox.host.search_path import toolchain_path
from studio.sandbox.policy.paths import StrPath

AGENT_MEMORY_MIB = 4096  # For one command. The largest web builds need about half of it.


async def sandbox_for_game(
    folder: Path, library: Iterable[Game], *, also_writable: Iterable[StrPath] = (), **rules: Any
) -> GameSandbox:
    """`rules` are further arguments of `ProcessSandbox.create`."""
    return await GameSandbox.create(
        writable_roots=[folder, *also_writable],
        path_resolver=toolchain_path,
        games_root=games_root(),
        other_games=[game.folder for game in library if game.folder != folder],
        **rules,
    )
