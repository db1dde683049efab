"""Works out a game's tweaks.json with another picture in it. Each function blocks."""

import contextlib
from pathlib import Path
from urllib.parse import unquote

from studio.base.errors import StudioError
from studio.base.text import decode_text
from studio.games.access.restrictions import Restrictions
from studio.pictures.sheets import json_beside
from studio.runtimes.detect import asset_root_of
from studio.workspace.assets.editing.references import Edit
from studio.workspace.assets.import_summary import listed
from studio.workspace.assets.inventory import opened, read_asset
from studio.workspace.tweaks.file import MAX_BYTES, find_tweaks
from studio.workspace.tweaks.format import with_values

HERO = "heroPicture"
"""The kit's tweak. It alone is known to take a JSON of frames in place of a picture."""


def hero_value(game: Path, restrictions: Restrictions) -> str | None:
    """Return the hero's picture as the game loads it, or None if it has no such tweak."""
    with contextlib.suppress(StudioError):
        tweak = find_tweaks(game, restrictions).tweaks.get(HERO)
        return str(tweak.value) if tweak and tweak.type == "picture" else None
    return None


def hero_with_frames(game: Path, restrictions: Restrictions, path: str) -> dict[str, Edit]:
    """If this picture is the hero, return the edit that gives the hero its frames."""
    address = asset_root_of(game).address_of(path)
    is_hero = address and hero_value(game, restrictions) == unquote(address)
    return with_picture(game, restrictions, HERO, path, True) if is_hero else {}


def with_picture(
    game: Path, restrictions: Restrictions, name: str, path: str, has_frames: bool
) -> dict[str, Edit]:
    """Return the edit that sets a tweak to a picture. Raises StudioError if it cannot be."""
    found, place = find_tweaks(game, restrictions), asset_root_of(game)
    if not (tweak := found.tweaks.get(name)) or tweak.type != "picture":
        raise StudioError("This game has no tweak for that picture.", "Ask the agent to use it.")
    if (metadata := read_asset(game, path)[0]).unusable:
        raise StudioError(f"{listed([path])} was not used.", metadata.advice)
    address = place.address_of(json_beside(path) if has_frames and name == HERO else path)
    if not address or not tweak.allows(value := unquote(address)):
        raise StudioError(
            f"The game cannot load {listed([path])} from where it is.",
            f"Add it to the game again, which puts it in {place.folder}/.",
        )
    try:
        with opened(game, found.path) as file:
            text = decode_text(file.read(MAX_BYTES))
    except OSError as error:
        raise StudioError(f"{found.path} cannot be read: {error.strerror}.") from None
    return {found.path: Edit(with_values(text, {name: value}).encode())}
