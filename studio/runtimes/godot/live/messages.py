"""What stage.gd sends. The game can forge all of it, so the types bound it."""

from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from studio.base.rate_limit import MAX_DISTINCT
from studio.base.records.playtest import GameError

_Number = Annotated[int, Meta(ge=0, lt=1 << 31)]
_Pixels = Annotated[int, Meta(ge=-(1 << 16), le=1 << 16)]
_FEW = Meta(max_length=MAX_DISTINCT)


class _Message(Struct, frozen=True, tag_field="kind", tag=str.lower):
    pass


class Frame(_Message, frozen=True):
    is_drawn: bool
    window: tuple[_Pixels, _Pixels, _Pixels, _Pixels]
    mouse_mode: _Number
    """Godot's `Input.MouseMode`."""
    cursor: _Number
    """Godot's `Input.CursorShape`."""
    is_3d: bool


class Sound(_Message, frozen=True):
    rate: Annotated[int, Meta(ge=8000, le=192_000)]
    samples: bytes
    """16-bit little-endian stereo."""


class Printed(Struct, frozen=True):
    text: str
    is_warning: bool
    file: str
    line: _Number
    times: _Number


class Output(_Message, frozen=True):
    """What the game printed, and what went wrong in it, since the last of these."""

    errors: Annotated[list[GameError], _FEW]
    logged: Annotated[list[GameError], _FEW]
    missing: Annotated[list[str], _FEW]
    printed: Annotated[list[Printed], _FEW]
    left_out: _Number


class Answer(_Message, frozen=True):
    number: int
    was_taken: bool = False
    names: Annotated[list[str], _FEW] = []


class Ended(_Message, frozen=True):
    has_failed: bool = False
    """Its main scene could not be loaded."""


Message = Frame | Sound | Output | Answer | Ended
DECODER: msgspec.json.Decoder[Message] = msgspec.json.Decoder(Message)
