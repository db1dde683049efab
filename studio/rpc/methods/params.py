"""The parameters that several methods share."""

from typing import Annotated

from msgspec import Meta

from studio.guard.profiles import DEFAULT
from studio.rpc.protocol import Params

Name = Annotated[str, Meta(min_length=1, max_length=200, pattern=r"^[^\x00]*$")]
Count = Annotated[int, Meta(ge=0, le=2**53)]  # What both JavaScript and SQLite can hold.
Positive = Annotated[int, Meta(ge=1, le=2**53)]


class GameParams(Params, frozen=True):
    game: Annotated[str, Meta(min_length=1, max_length=4096, pattern=r"^[^\x00]*$")]


class SessionParams(Params, frozen=True):
    session: Name


class ProfileParams(Params, frozen=True):
    profile: Name = DEFAULT
