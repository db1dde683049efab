"""The browser's form of `Recording.play`: two lines of JSON, the start and the log, under zlib."""

import json
import zlib
from collections.abc import Sequence
from typing import Annotated, NamedTuple

import msgspec
from msgspec import Meta, Struct

from studio.base.errors import StudioError
from studio.base.records.recording import Recording

MAX_LOG = 8 << 20  # Characters: about half an hour of a mouse that never rests.
MAX_SIDE = 4096

_MAX_UNPACKED = 4 * MAX_LOG


class Start(Struct, frozen=True):
    """What the tab needs of the first line. The page reads the rest."""

    address: Annotated[str, Meta(pattern="^/", max_length=8000)]
    screen: tuple[int, int, float]
    """The width, the height and `devicePixelRatio`."""
    touch: bool


class RecordedPlay(NamedTuple):
    start: Start
    text: str


def pack(start: str, pieces: Sequence[str]) -> bytes:
    return zlib.compress(f"{start}\n[{','.join(pieces)}]".encode(errors="replace"))


def unpack(recording: Recording) -> RecordedPlay:
    """Unpack a recording to replay. Raises StudioError with the code `bad_checks`."""
    if recording.runtime != "web":
        raise StudioError("That recording is not of a browser game.", code="bad_checks")
    try:
        unpacker = zlib.decompressobj()
        text = unpacker.decompress(recording.play, _MAX_UNPACKED).decode()
        start, _, log = text.partition("\n")
        # Not msgspec's parser, which refuses the lone surrogates that a game may have stored.
        if unpacker.eof and isinstance(json.loads(log), list):
            return RecordedPlay(msgspec.convert(json.loads(start), Start), text)
    except (zlib.error, ValueError, msgspec.ValidationError, RecursionError):
        pass
    raise StudioError("That recording has been damaged.", code="bad_checks")
