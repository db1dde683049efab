"""What is attached to each draft. It is kept in files, beside the drafts' texts in the database."""

import contextlib
from collections.abc import Sequence
from pathlib import Path

import msgspec

from studio.base.config.config_files import write_whole
from studio.base.records.conversation import File, Picture
from studio.sandbox.host.locations import locations
from studio.workspace.selection_text import Selection


class DraftAttachment(msgspec.Struct):
    """One picture, one file, or a picture with its own file."""

    picture: Picture | None = None
    place: Selection | None = None
    """The part of the running game that the picture shows, if it was pointed at."""
    file: File | None = None


def load_attachments(place: str) -> list[DraftAttachment]:
    try:
        return msgspec.msgpack.decode(_path(place).read_bytes(), type=list[DraftAttachment])
    except (OSError, ValueError, msgspec.DecodeError):
        return []


def keep_attachments(place: str, attachments: Sequence[DraftAttachment]) -> None:
    """Store a draft's attachments in place of its earlier ones. Blocks. Raises StudioError."""
    if attachments:
        write_whole(_path(place), msgspec.msgpack.encode(attachments))
    else:
        with contextlib.suppress(OSError):
            _path(place).unlink()


def _path(place: str) -> Path:
    return Path(locations().data, "drafts", "1", place)
