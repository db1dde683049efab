"""Finds the JSON file of frames beside a game's picture. Each function blocks."""

import contextlib
import os
from pathlib import Path
from typing import NamedTuple

from studio.base.errors import StudioError
from studio.pictures.description import describe_frames
from studio.pictures.sheets import MAX_JSON_BYTES, Sheet, json_beside, read_sheet
from studio.workspace.assets.formats import kind_of
from studio.workspace.assets.inventory import opened
from studio.workspace.assets.names import printable


class SheetFile(NamedTuple):
    path: str
    data: bytes = b""
    sheet: Sheet | None = None
    problem: str = ""
    """Why a file that is there gives no frames."""


def sheet_beside(game: Path, picture: str) -> SheetFile:
    path = json_beside(picture)
    if kind_of(picture) != "picture" or not os.path.lexists(game / path):
        return SheetFile(path)
    folder, slash, name = path.rpartition("/")
    try:
        with opened(game, path) as file:
            sheet = read_sheet(data := file.read(MAX_JSON_BYTES + 1))
    except OSError:
        return SheetFile(path, problem=f"{printable(name)} is a link, or cannot be opened.")
    except StudioError as error:
        return SheetFile(path, problem=f"{printable(name)} is not used. {error.message}")
    # Of hero.png and hero.aseprite, only the one that it names has these frames.
    named = folder + slash + image_name(sheet)
    with contextlib.suppress(OSError, ValueError), opened(game, named):
        if json_beside(named) == path and named != picture:
            return SheetFile(path, problem=f"{printable(name)} belongs to {printable(named)}.")
    return SheetFile(path, data, sheet)


def image_name(sheet: Sheet) -> str:
    """Return the name of the picture that a sheet is for. Aseprite may write a whole path."""
    return sheet.meta.image.replace("\\", "/").rpartition("/")[2]


def frames_note(game: Path, picture: str) -> str:
    """Describe a picture's frames for the agent, or return "" if it has none."""
    sheet = sheet_beside(game, picture).sheet
    return describe_frames(sheet) if sheet else ""
