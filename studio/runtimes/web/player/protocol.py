"""What the host and the play-test process say to each other: one JSON value each way."""

from typing import Annotated

from msgspec import Meta, Struct

from studio.base.errors import StudioError
from studio.base.playtest import MAX_MOVES, GameError, Move
from studio.base.rate_limit import MAX_DISTINCT
from studio.runtimes.web.preview.source import PageSource

OWN_FOLDERS = ("HOME", "TMPDIR", "TMP", "TEMP", "XDG_CACHE_HOME", "XDG_RUNTIME_DIR")
"""The variables that are set to the one folder in which the player may write."""

SIZE = (800, 600)
MIN_SIDE, MAX_SIDE = 200, 1920  # Larger screens are too slow to draw without a graphics card.

_FEW = Meta(max_length=MAX_DISTINCT)


class Job(Struct, frozen=True):
    moves: tuple[Move, ...]
    source: PageSource
    size: tuple[int, int]
    reach: dict[int, int] | None = None
    """Where the dev server's ports answer on the host. Only the game's sandbox goes without."""
    in_sandbox: bool = False
    """Whether the game's sandbox is around the browser, in place of Chromium's own."""

    @property
    def max_answer_bytes(self) -> int:
        """The longest answer: each picture as pure noise, in base64, and all the text."""
        pictures = max(4, 1 + sum(move.picture for move in self.moves) + 1)
        return pictures * self.size[0] * self.size[1] * 5 + (8 << 20)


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
    """PNG files of the job's size."""


def failure(why: str) -> StudioError:
    return StudioError(
        f"The play-test could not be done: {why.rstrip('.')}.",
        "This says nothing about the game. Try again.",
        code="playtest_failed",
    )
