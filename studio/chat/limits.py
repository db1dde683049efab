"""What one message may ask for."""

from collections.abc import Sequence

from studio.base.errors import StudioError
from studio.base.records.conversation import File, Picture

MAX_MESSAGE_CHARACTERS = 100_000  # About a quarter of a usual model's context.
MAX_PICTURES = 8
MAX_PICTURE_BYTES = 5 << 20  # The most that every provider takes.
MAX_FILES = 8
MAX_FILE_BYTES = 25 << 20  # For all of a message's files together.
MAX_WAITING = 50
MAX_NAME = 80


def check_message(text: str, pictures: Sequence[Picture] = (), files: Sequence[File] = ()) -> None:
    if not text.strip() and not pictures and not files:
        raise StudioError("The message is empty.", "Say what to make or change.", code="empty")
    too_big = any(len(each.data) > MAX_PICTURE_BYTES for each in pictures)
    if too_big or len(files) > MAX_FILES or sum(len(each.data) for each in files) > MAX_FILE_BYTES:
        raise StudioError(
            f"One message holds {MAX_FILES} files of {MAX_FILE_BYTES >> 20} MB in all, "
            f"and pictures of up to {MAX_PICTURE_BYTES >> 20} MB each.",
            "Put larger ones into the game’s folder yourself.",
            code="attachment_too_big",
        )
    if len(text) > MAX_MESSAGE_CHARACTERS or len(pictures) > MAX_PICTURES:
        raise StudioError(
            f"One message holds {MAX_MESSAGE_CHARACTERS:,} characters and {MAX_PICTURES} pictures.",
            "Send it in parts, or put long text in a file in the game’s folder.",
            code="message_too_long",
        )
