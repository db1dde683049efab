"""The data folders that each version wrote, and a way to take one up as a creator would."""

import contextlib
import shutil
from pathlib import Path

from studio.games.library import Library

FOLDERS = sorted(each for each in Path(__file__).with_name("old_data").iterdir() if each.is_dir())
HOME = Path("/srv/home")  # Where they were written.


def copy_into(home, folder):
    """Copy a version's data and return its game's folder. Quarantined paths move with the home."""
    for part in ("config", "data"):
        shutil.copytree(folder / part, home / "studio" / part)
    for item in home.glob("studio/data/sandbox/quarantine/*/item.json"):
        item.write_text(item.read_text().replace(str(HOME), str(home)))
    return shutil.copytree(folder / "games", home / "AI Games") / "moon"


def locate(folder):
    with contextlib.closing(Library()) as library:
        library.set_games_root(folder.parent)
        return library.relocate(library.listed()[0], folder)
