"""`studio policy`: prints how a platform would start a command in a game."""

import argparse
import os
import re
from pathlib import Path

from studio.cli.terminal import without_controls
from studio.games.library.library import DEFAULT_ROOT, games_root
from studio.sandbox.host.describe_plan import RUNNING, describe
from studio.sandbox.host.locations import locations
from studio.sandbox.host.search_path import toolchain_path

_FROM_WINDOWS = re.compile(r"[A-Za-z]:[\\/]|\\\\")


def run(arguments: argparse.Namespace) -> int:
    platform = arguments.platform or RUNNING
    folder, root = _spelling(arguments.folder), _spelling(_games_root())
    print(without_controls(describe(platform, folder, root, toolchain_path())))
    return 0


def _games_root() -> Path:
    """Return the games folder without creating the library, as opening it would."""
    has_library = os.path.exists(os.path.join(locations().data, "library.db"))
    return games_root() if has_library else Path.home() / DEFAULT_ROOT


def _spelling(folder: Path) -> str:
    """Make a path absolute, unless it is another platform's."""
    if _FROM_WINDOWS.match(str(folder)):
        return str(folder)
    if folder.root and not folder.is_absolute():  # As Windows reads /Users/me.
        return folder.as_posix()
    return os.path.abspath(os.path.expanduser(folder))
