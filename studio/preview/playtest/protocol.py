"""What the host and the play-test process say to each other: one JSON value each way."""

from typing import Annotated

from msgspec import Meta, Struct

from studio.base.errors import StudioError
from studio.base.playtest import MAX_MOVES, GameError, Move
from studio.preview.flood import MAX_DISTINCT

WIDTH, HEIGHT = 800, 600
MAX_ANSWER_BYTES = 96 << 20  # A picture of pure noise after every move fits, in base64.

_FEW = Meta(max_length=MAX_DISTINCT)


class Job(Struct, frozen=True):
    moves: tuple[Move, ...]


class Findings(Struct, frozen=True):
    blank: bool
    frozen: bool
    responds_to_input: bool | None
    fps: Annotated[float, Meta(ge=0, le=1000)]
    errors: Annotated[tuple[GameError, ...], _FEW]
    logged: Annotated[tuple[GameError, ...], _FEW]
    missing: Annotated[tuple[str, ...], _FEW]
    blocked: Annotated[tuple[str, ...], _FEW]
    pictures: Annotated[tuple[bytes, ...], Meta(max_length=MAX_MOVES + 1)]
    """PNG files of `WIDTH` by `HEIGHT`."""


def failure(why: str) -> StudioError:
    return StudioError(
        f"The play-test could not be done: {why.rstrip('.')}.",
        "This says nothing about the game. Try again.",
        code="playtest_failed",
    )
