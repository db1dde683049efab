"""The job that makes any picture fit for a model to look at, and measures it."""

from typing import Annotated

from msgspec import Meta, Struct

from studio.pictures.worker import Job

_Count = Annotated[int, Meta(ge=0, le=1 << 31)]


class Grid(Struct, frozen=True):
    columns: _Count
    rows: _Count
    filled: _Count
    """How many of the cells hold something."""


class Inspection(Struct, frozen=True):
    width: _Count
    height: _Count
    is_vector: bool
    is_transparent: bool
    grid: Grid | None
    """The likely frames, if it looks like a sheet."""
    shown: bytes
    """A PNG or JPEG, on a checkerboard where the picture is transparent."""
    shown_width: _Count


class Inspect(Job[Inspection]):
    data: bytes

    module = "inspection"
    answer = Inspection
