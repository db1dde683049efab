"""Works out the files that put art from the library into a game, with its credits."""

import posixpath
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from studio.art.credits import with_credits
from studio.art.packs import Art
from studio.base.errors import StudioError
from studio.base.paths import ART_CREDITS
from studio.files.game_files import join
from studio.workspace.assets.formats import kind_of
from studio.workspace.assets.import_scan import IncomingFile
from studio.workspace.assets.import_write import ImportTarget, find_targets
from studio.workspace.assets.names import web_safe


class ArtCopy(NamedTuple):
    art: Art
    path: str
    colour: str = ""


def path_for(art: Art, name: str, folder: str) -> str:
    """Make a web-safe path in the game's `folder` of assets, with the ending that the art needs."""
    names = [each for each in name.replace("\\", "/").split("/") if each.strip(". ")]
    for start in (folder.split("/"), [posixpath.basename(folder)]):
        if names[: len(start)] == start and names[len(start) :]:
            names = names[len(start) :]  # The name was given with that folder.
    *folders, last = names or [art.item.name]
    stem = last.rpartition(".")[0] if kind_of(last) else last
    return join(
        folder, *map(web_safe, folders), web_safe(f"{stem}.{art.item.ending}", is_file=True)
    )


def files_of(game: Path, copies: Sequence[ArtCopy]) -> dict[str, bytes]:
    """Return the content of each copy by its path, and last that of the credits. Blocks."""
    name, credits = with_credits(game, {each.path: each.art.credit for each in copies})
    return {each.path: each.art.read(each.colour) for each in copies} | {name: credits}


def targets_for(game: Path, folder: str, arts: Sequence[Art], colour: str) -> list[ImportTarget]:
    """Give each art a free path under its own name, and list the credits last. Blocks."""
    incoming = [IncomingFile.of(path_for(art, "", folder), art.read(colour)) for art in arts]
    targets = find_targets(game, "", incoming, replace=())
    used = {target.path: art.credit for target, art in zip(targets, arts, strict=True)}
    [credits] = find_targets(game, "", [IncomingFile.of(ART_CREDITS, with_credits(game, used)[1])])
    if credits.path.upper() != ART_CREDITS.upper():
        raise StudioError(
            f"The art cannot be credited, as {ART_CREDITS} in the game is a link or a folder.",
            "Rename it, and try again.",
        )
    return [*targets, credits]
