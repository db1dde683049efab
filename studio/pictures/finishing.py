"""The job that makes a generated picture fit for a game: cut out, trimmed, packed and scaled."""

from typing import Annotated

from msgspec import Meta, Struct

from studio.pictures.worker import Job

MAX_SIDE = 2048
MAX_FRAMES = 16
THUMBNAIL_SIDE = 192

_Count = Annotated[int, Meta(ge=1, le=1 << 16)]
_THUMBNAIL_BYTES = 4 * THUMBNAIL_SIDE**2


class Finished(Struct, frozen=True):
    png: bytes
    """Its frames are equally large, in one row."""
    frames: _Count
    width: _Count
    """Of one frame, as is `height`."""
    height: _Count
    kept_background: bool
    """Whether it was to be cut out, and had no plain background."""
    thumbnail: Annotated[bytes, Meta(min_length=_THUMBNAIL_BYTES, max_length=_THUMBNAIL_BYTES)]
    """Bare RGBA pixels, so that the window can show it without decoding anything."""


class Finish(Job[Finished]):
    data: bytes
    cut_out: bool = False
    frames: int = 1
    side: int = MAX_SIDE
    """The most for a frame's longer side. Nothing is enlarged."""

    module = "finishing"
    answer = Finished


def grid_for(frames: int) -> tuple[int, int]:
    """Choose the columns and rows in which so many frames are asked for."""
    rows = 1 if frames <= 3 else 2 if frames <= 8 else 3 if frames <= 12 else 4
    return -(-frames // rows), rows
