"""Reads and checks the arguments of a tool call, and defines the types that tools share."""

import json
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct

from studio.base.records.conversation import ToolRequest

S = TypeVar("S", bound=Struct)

GamePath = Annotated[str, Meta(min_length=1, max_length=4096, description="Relative to the game.")]
Targets = Annotated[list[Annotated[str, Meta(min_length=1, max_length=4096)]], Meta(max_length=4)]
ShortText = Annotated[str, Meta(min_length=1, max_length=200)]
Position = Annotated[int, Meta(ge=1)]


class BadCall(Exception):
    """A call that cannot be carried out. The text tells the model how to call properly."""


def read_arguments(text: str, kind: type[S]) -> S:
    """Parse JSON leniently. Raise ValueError, RecursionError or msgspec.ValidationError."""
    # Small models put real line breaks inside strings; what they meant is not in doubt.
    given = json.loads(text.strip() or "{}", strict=False)
    if isinstance(given, dict):
        given = {key: value for key, value in given.items() if value is not None}
    arguments = msgspec.convert(given, kind, strict=False)
    msgspec.json.encode(arguments)  # Refuses half a surrogate pair, which no file can hold.
    return arguments


def check_arguments(call: ToolRequest, kind: type[S], *, cut_off: bool) -> S:
    """Parse a call's arguments as `kind`, or raise BadCall.

    `cut_off` says that the reply which holds the call ended at the length limit.
    """
    fields = ", ".join(kind.__struct_fields__) or "nothing in it"
    try:
        return read_arguments(call.arguments, kind)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise _bad_arguments(call, error, fields, cut_off) from None


def any_object(call: ToolRequest, *, cut_off: bool) -> dict[str, Any]:
    """Parse the arguments of a tool that checks them itself, or raise BadCall."""
    try:
        given = msgspec.convert(json.loads(call.arguments.strip() or "{}", strict=False), dict)
        json.dumps(given, ensure_ascii=False, allow_nan=False).encode()
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise _bad_arguments(call, error, "the fields of its schema", cut_off) from None
    return given


def _bad_arguments(call: ToolRequest, error: Exception, fields: str, cut_off: bool) -> BadCall:
    if cut_off:
        return BadCall(
            "Your reply reached its length limit in the middle of this call, so nothing was "
            "done. Split the work into smaller files, one for each call."
        )
    return BadCall(
        f"Nothing was done, as the arguments are not right: {error}. "
        f"{call.name} takes one JSON object with: {fields}."
    )
