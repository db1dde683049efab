"""A game's one art style, which every generated picture is asked to match."""

import contextlib
from pathlib import Path

import msgspec

from studio.base.errors import StudioError
from studio.base.paths import ART_STYLE
from studio.files.game_files import GameFiles, decode
from studio.games.access.restrictions import Restrictions
from studio.workspace.assets.inventory import opened
from studio.workspace.assets.names import printable
from studio.workspace.assets.whole_file import put_file
from studio.workspace.workspace import Workspace

VERSION = 1
MAX_WORDS = 600

_MAX_FILE_BYTES = 16 << 10
_MAX_PICTURE_BYTES = 20 << 20


class Style(msgspec.Struct, frozen=True):
    version: int = VERSION
    words: str = ""
    picture: str = ""
    """The path in the game of the style reference."""

    def encoded(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self), indent=2) + b"\n"


def read_style(game: Path, restrictions: Restrictions) -> Style:
    """Read the game's style. A reference that is gone or hidden counts as none. Blocks."""
    files = GameFiles(game)
    data = None if restrictions.hides(game / ART_STYLE) else files.read(ART_STYLE, _MAX_FILE_BYTES)
    try:
        style = msgspec.json.decode(decode(data or b"").strip() or "{}", type=Style)
    except (msgspec.DecodeError, RecursionError) as error:
        raise StudioError(
            f"The game’s art style, in {ART_STYLE}, has a mistake ({error}).",
            "Correct that file, or delete it to begin a new style.",
        ) from None
    if style.version > VERSION:
        raise StudioError(
            f"{ART_STYLE} was written by a newer Playpen Studio.",
            "Update Playpen Studio.",
            code="data_too_new",
        )
    with contextlib.suppress(StudioError):
        read_reference(game, restrictions, style.picture)
        return Style(words=style.words[:MAX_WORDS], picture=style.picture)
    return Style(words=style.words[:MAX_WORDS])


def read_reference(game: Path, restrictions: Restrictions, path: str) -> bytes:
    """Read a picture in the game that is to be sent to the service. Blocks."""
    why = "is not a file in the game"
    names = path.split("/")
    if not {"", ".."} & set(names) and not any(mark in path for mark in "\\:"):
        with contextlib.suppress(OSError, ValueError), opened(game, path) as file:
            if restrictions.hides(game / path):
                why = "may not be read, by a rule or this chat’s profile"
            elif len(data := file.read(_MAX_PICTURE_BYTES + 1)) > _MAX_PICTURE_BYTES:
                why = f"is larger than {_MAX_PICTURE_BYTES >> 20} MB"
            else:
                return data
    raise StudioError(
        f"{printable(path)} {why}, so nothing was made.",
        "Choose another picture.",
        code="bad_picture",
    )


async def write_style(workspace: Workspace, style: Style) -> None:
    """Save a style that the creator has chosen, as an edit by hand would."""
    await put_file(workspace, "You changed the art style", ART_STYLE, style.encoded())
