"""Where the studio keeps its own files. The sandbox owns this, as it must hide them."""

import os
from typing import NamedTuple

APP_NAME = "playpen-studio"
RUN_SAVES = "confined"
"""The one folder among a game's saves that can be a root of a run: data/saves/ID/confined."""


class Locations(NamedTuple):
    config: str
    data: str
    cache: str


def locations() -> Locations:
    """Return the platform's usual folders, or three folders under STUDIO_HOME."""
    if home := os.environ.get("STUDIO_HOME"):
        root = os.path.abspath(os.path.expanduser(home))
        return Locations(*(os.path.join(root, name) for name in Locations._fields))
    import platformdirs

    folders = platformdirs.PlatformDirs(APP_NAME, appauthor=False)
    config, data = folders.user_config_dir, folders.user_data_dir
    if config == data:  # As on macOS, and on Windows, where it holds the cache too.
        config, data = os.path.join(config, "config"), os.path.join(data, "data")
    return Locations(config, data, folders.user_cache_dir)


def tools_folder() -> str:
    """Return the folder of the programs that the studio installs.

    It is the only part of the studio's data that a run can be allowed to read. The self-test,
    whose other folders are throw-away ones, names the real one in a variable.
    """
    return os.environ.get("STUDIO_TOOLS_FOLDER") or os.path.join(locations().data, "tools")


def copies_folder() -> str:
    """Return the folder of the working copies that the studio keeps of games.

    A run sees one only if it is among that run's roots, so the agent's commands see none.
    """
    return os.path.join(locations().cache, "copies")


def package_cache(game: str) -> str:
    """Return the package cache of the game with this real folder."""
    import hashlib

    key = hashlib.sha256(os.fsencode(game)).hexdigest()[:16]
    return os.path.join(
        os.path.realpath(os.path.join(locations().cache, "sandbox")), "packages", key
    )


def make_private_folder(path: str) -> str:
    """Create a folder, and those above it that are missing, for this user alone."""
    if not os.path.isdir(path):
        if (above := os.path.dirname(path)) != path:  # A missing drive is its own parent.
            make_private_folder(above)
        os.makedirs(path, mode=0o700, exist_ok=True)
    return path
