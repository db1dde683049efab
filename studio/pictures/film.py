"""The jobs that make the pictures of a game's page: a cover, and a GIF."""

from typing import Annotated

from msgspec import Meta, Struct

from studio.pictures.worker import Job

MAX_GIF_BYTES = 3 * 10**6  # itch.io takes no larger picture.


class FittedPicture(Struct, frozen=True):
    png: bytes
    is_flat: bool
    """Whether it is all one colour."""
    width: Annotated[int, Meta(ge=1, le=4096)]
    height: Annotated[int, Meta(ge=1, le=4096)]
    pixels: bytes
    """Bare ARGB32 pixels, so that the window can show it without decoding anything."""

    def __post_init__(self) -> None:
        if len(self.pixels) != 4 * self.width * self.height:
            raise ValueError("The pixels do not fit the size.")


class FitToSize(Job[FittedPicture]):
    """Fit a picture into a size. With `fills`, it gets just that size, and loses its edges."""

    module, answer = "frame", FittedPicture

    data: bytes
    width: int
    height: int
    fills: bool = False


class MakeGif(Job[bytes]):
    """Join pictures into a looping GIF of the first one's size. It ends early at the size limit."""

    module, answer = "gif", Annotated[bytes, Meta(max_length=MAX_GIF_BYTES)]

    frames: list[bytes]
    hundredths: int
    """How long each frame stays, in hundredths of a second."""
