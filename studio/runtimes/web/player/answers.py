"""Checks and bounds what the player has answered.

On Linux that process runs the game with Chromium's own sandbox off, so its answers are untrusted.
They name no file of the host.
"""

import re
import struct
from collections.abc import Iterable, Sequence
from pathlib import Path

from studio.base.playtest import GameError
from studio.base.temp_files import draft_in
from studio.base.text import one_line
from studio.runtimes.web.player.protocol import failure

_PICTURE_NAME = re.compile(r"picture-[0-9]+\.png")


def clean_error(error: GameError) -> GameError:
    line = error.line if 0 < error.line < 1 << 31 else 0
    return GameError(one_line(error.message), one_line(error.file), line)


def keep_pictures(
    pictures: Sequence[bytes], folder: Path, sizes: Iterable[Sequence[int]]
) -> tuple[str, ...]:
    """Save PNG files, each of one of these sizes, in place of the folder's earlier ones."""
    known = {(size[0], size[1]) for size in sizes}
    if not all(any(_is_png(picture, *size) for size in known) for picture in pictures):
        raise failure("its browser gave something else for a picture")
    try:
        return _save(pictures, folder.absolute())
    except OSError as error:
        raise failure(f"its pictures cannot be saved in {folder}: {error.strerror}") from error


def size_of(picture: bytes) -> tuple[int, int]:
    """Read the width and height that a PNG file claims."""
    return int.from_bytes(picture[16:20]), int.from_bytes(picture[20:24])


def _is_png(picture: bytes, width: int, height: int) -> bool:
    start = b"\x89PNG\r\n\x1a\n" + struct.pack(">I4sII", 13, b"IHDR", width, height)
    most = width * height * 4  # More than a picture that does not compress at all.
    return picture.startswith(start) and len(picture) <= most


def _save(pictures: Sequence[bytes], folder: Path) -> tuple[str, ...]:
    if pictures:
        folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"picture-{number}.png" for number in range(1, len(pictures) + 1)]
    for path, picture in zip(paths, pictures, strict=True):
        with draft_in(folder) as draft:
            draft.write_bytes(picture)
            draft.replace(path)  # A reader never sees half a picture.
    for path in folder.glob("picture-*.png"):
        if _PICTURE_NAME.fullmatch(path.name) and path not in paths:
            path.unlink(missing_ok=True)
    return tuple(map(str, paths))
