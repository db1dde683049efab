"""What the host and the player say to each other, in lines of JSON.

The first line is the job. Each line after it is an order, which gets one line in answer.
"""

from typing import Annotated

from msgspec import Meta, Struct

from studio.base.rate_limit import MAX_DISTINCT
from studio.base.records.checks import FILM_PICTURES, MAX_CHECK_PICTURES, CheckResult
from studio.base.records.play import Device, Step, StepResult
from studio.base.records.playtest import (
    MAX_MOVES,
    MAX_SCENE_PICTURES,
    MAX_SCENES,
    GameError,
    Move,
    PlayWarning,
)
from studio.base.records.recording import Recording
from studio.runtimes.web.preview.source import PageSource

OWN_FOLDERS = ("HOME", "TMPDIR", "TMP", "TEMP", "XDG_CACHE_HOME", "XDG_RUNTIME_DIR")
"""The variables that are set to the one folder in which the player may write."""

SIZE = (800, 600)
MIN_SIDE, MAX_SIDE = 200, 1920  # Larger screens are too slow to draw without a graphics card.

MAX_ANSWER_BYTES = 128 << 20  # Forty pictures of pure noise, in base64.

_FEW = Meta(max_length=MAX_DISTINCT)


class Job(Struct, frozen=True):
    source: PageSource
    reach: dict[int, int] | None = None
    """Where the dev server's ports answer on the host. Only the game's sandbox goes without."""
    in_sandbox: bool = False
    """Whether the game's sandbox is around the browser, in place of Chromium's own."""


class PlaytestOrder(Struct, frozen=True, tag=True):
    """Answered with `Findings`."""

    moves: tuple[Move, ...]
    size: tuple[int, int]


class CheckOrder(Struct, frozen=True, tag=True):
    """Answered with a `CheckAnswer`."""

    name: str
    files: dict[str, str]
    without_input: bool
    blind: bool = False
    film_from: float | None = None


class StartOrder(Struct, frozen=True, tag=True):
    """Start the game afresh, for the steps that follow. Answered with a `StepAnswer`."""

    device: Device


class StepOrder(Struct, frozen=True, tag=True):
    """Answered with a `StepAnswer`."""

    step: Step


class ReplayOrder(Struct, frozen=True, tag=True):
    """Play a recording, for the steps that follow. Answered with a `StepAnswer`."""

    recording: Recording
    seconds_before_end: float


Order = PlaytestOrder | CheckOrder | StartOrder | StepOrder | ReplayOrder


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
    """PNG files of the order's size."""
    reached_play: bool | None = None
    scenes: Annotated[tuple[str, ...], Meta(max_length=MAX_SCENES)] = ()
    warnings: Annotated[tuple[PlayWarning, ...], _FEW] = ()
    scene_pictures: Annotated[tuple[bytes, ...], Meta(max_length=MAX_SCENE_PICTURES)] = ()
    phone_picture: bytes | None = None


class CheckAnswer(Struct, frozen=True):
    result: CheckResult
    pictures: Annotated[
        tuple[bytes, ...], Meta(max_length=max(MAX_CHECK_PICTURES, FILM_PICTURES) + 1)
    ]


class StepAnswer(Struct, frozen=True):
    result: StepResult
    pictures: Annotated[tuple[tuple[str, bytes], ...], Meta(max_length=2)]
    """Each with its label."""
