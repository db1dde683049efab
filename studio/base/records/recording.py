"""A recording of the creator's play, and the bug report that carries it in a message.

Both are stored, as JSON. All that they hold comes from a game, or from its folder: it is untrusted.
"""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from studio.base.errors import StudioError
from studio.base.records.checks import CHECKS_FOLDER
from studio.base.records.conversation import Picture

SUFFIX = ".replay"
RECORDINGS_FOLDER = f"{CHECKS_FOLDER}/replays"  # In a game, where a check can name them.
VERSION = 1

MAX_MINUTES = 30  # A replay runs from the start, and a plain game replays this in half a minute.
MAX_PLAY_BYTES = 2 << 20
MAX_FILE_BYTES = 4 << 20  # Room for the play in base64, the state and the small picture.
MAX_STATE = 256 * 1024
MAX_SMALL_PICTURE_BYTES = 512 * 1024

Ending = Literal["running", "frozen", "crashed"]
Gap = Literal["storage", "database", "worker", "network", "frames", "password"]
"""Something that a game used, and that a recording does not hold."""


class Recording(Struct, frozen=True):
    """All of one play, from the moment that the game loaded."""

    version: int
    runtime: str
    began: float
    """In seconds since 1970."""
    seconds: Annotated[float, Meta(ge=0, le=1e9)]
    """Of the game's time, which leaves out pauses."""
    ending: Ending
    state: Annotated[str, Meta(max_length=MAX_STATE)] | None
    """The JSON of the game's state at the end, if it gave one."""
    small_picture: Annotated[bytes, Meta(max_length=MAX_SMALL_PICTURE_BYTES)]
    """A PNG file of the end, by which the replay of a game without a state is judged."""
    gaps: Annotated[tuple[Gap, ...], Meta(max_length=10)]
    play: Annotated[bytes, Meta(max_length=MAX_PLAY_BYTES)]
    """In the runtime's own form. It is empty if the play passed a limit, or never began."""
    is_too_long: bool = False


Verdict = Literal["untried", "same", "different", "failed"]


class BugReport(Struct, frozen=True):
    """What "That was a bug" attaches to a message, as one file. The game gets only `recording`."""

    recording: Recording
    pictures: Annotated[tuple[tuple[float, Picture], ...], Meta(max_length=4)] = ()
    """Each with its seconds before the end, oldest first."""
    console: Annotated[tuple[str, ...], Meta(max_length=100)] = ()
    verdict: Verdict = "untried"
    """How the replay's end compares with the recording's."""
    replayed_state: Annotated[str, Meta(max_length=MAX_STATE)] | None = None
    """The last state that the replay gave."""
    failure: str = ""
    """Why the replay could not be run, or where it stopped."""


class _Versioned(Struct):
    version: int


def decode_recording(name: str, data: bytes | str) -> Recording:
    """Read a recording's file. Raises StudioError with the code `bad_checks`."""
    try:
        if len(data) > MAX_FILE_BYTES:
            why = f"is over the limit of {MAX_FILE_BYTES >> 20} MiB"
        elif msgspec.json.decode(data, type=_Versioned).version > VERSION:
            why = "was made by a newer version of the studio"
        elif (recording := msgspec.json.decode(data, type=Recording)).play:
            return recording
        else:
            why = "holds no replay"
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        why = "is not a recording, or has been damaged"
    raise StudioError(f"{name} {why}.", code="bad_checks")


def report_in(name: str, data: bytes) -> BugReport | None:
    """Read an attached file as a bug report. None if it is any other file."""
    if not name.endswith(SUFFIX):
        return None
    try:
        report = msgspec.json.decode(data, type=BugReport)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return None
    return report if report.recording.version <= VERSION else None
