"""The job that gives a picture's bare pixels, so that the window can show it and decode nothing."""

import zlib
from typing import Annotated

from msgspec import Meta, Struct

from studio.pictures.inspection import Grid
from studio.pictures.worker import Job, bad_picture

MAX_SIDE = 3072  # A larger picture is shown scaled down.

_Side = Annotated[int, Meta(ge=1, le=1 << 26)]
_ShownSide = Annotated[int, Meta(ge=1, le=MAX_SIDE * MAX_SIDE)]


class Pixels(Struct, frozen=True):
    width: _Side
    height: _Side
    is_vector: bool
    grid: Grid | None
    """The likely frames, if it looks like a sheet."""
    shown_width: _ShownSide
    shown_height: _ShownSide
    packed: bytes

    def unpack(self) -> bytes:
        """Return the shown pixels as ARGB32, row by row. Blocks."""
        size = 4 * min(self.shown_width * self.shown_height, MAX_SIDE * MAX_SIDE)
        try:
            pixels = zlib.decompressobj().decompress(self.packed, size)
        except zlib.error:
            pixels = b""
        if len(pixels) != 4 * self.shown_width * self.shown_height:
            raise bad_picture("It is damaged.")
        return pixels


class ReadPixels(Job[Pixels]):
    data: bytes

    module = "pixels"
    answer = Pixels
