"""`studio new`: makes a game from a starter."""

import argparse
import contextlib

from studio.cli.terminal import as_typed
from studio.games.library import Library
from studio.games.library.create import create_at
from studio.games.library.starters import find_starter


def run(arguments: argparse.Namespace) -> int:
    starter = find_starter(arguments.starter)
    with contextlib.closing(Library()) as library:
        game = library.open(create_at(arguments.folder, starter), is_new=True)
    print(f"Made {starter.game_name} in {game.folder}.")
    if starter.needs_packages:
        print(f"Get its packages with: studio install {as_typed(game.folder)}")
    print(f"Play it with: studio open {as_typed(game.folder)}")
    return 0
