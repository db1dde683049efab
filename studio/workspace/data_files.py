"""Finds and replaces the files that both a game and the studio read. Each function blocks."""

import os
from pathlib import Path

from studio.base.errors import StudioError
from studio.base.temp_files import draft_in
from studio.files.folder import Folder
from studio.files.game_files import join, parent
from studio.games.checkpoints.exclusions import DRAFT_PREFIX
from studio.runtimes.detect import asset_root_of
from studio.workspace.assets.inventory import stamp_of

LEVELS = "levels.json"


def places_of(game: Path, name: str) -> list[str]:
    """List where to look: where the game serves files, then where its code may import one."""
    try:
        place = asset_root_of(game)
    except StudioError:  # The Play tab tells of a broken package.json.
        return [name, join("public", name)]
    first = parent(place.folder)
    folders = (first, parent(first), join(parent(first), "src"), "")
    return list(dict.fromkeys(join(each, name) for each in folders))


def find_levels(game: Path) -> str:
    """Return the path of the game's tile maps, or "" if it has none."""
    return next((each for each in places_of(game, LEVELS) if os.path.lexists(game / each)), "")


def replace_file(folder: Folder, file: Path, data: bytes, read: os.stat_result | None) -> bool:
    """Replace a file of `folder`, or return False if it is no longer the one that was read.

    With None for `read`, the file must not be there.
    """
    with draft_in(file.parent, DRAFT_PREFIX) as draft:
        folder.make_file(draft.name, [data], read.st_mode & 0o777 if read else 0o644)
        now = folder.status(file.name)
        if (now and stamp_of(now)) != (read and stamp_of(read)):
            return False
        folder.rename(draft.name, file.name)
        return True
