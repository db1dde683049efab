"""Tells a picture's kind by its first bytes."""

import re

from studio.base.records.conversation import Picture

_STARTS = (
    Picture("image/png", rb"\x89PNG\r\n"),
    Picture("image/jpeg", rb"\xff\xd8\xff"),
    Picture("image/gif", rb"GIF8[79]a"),
    Picture("image/webp", rb"(?s)RIFF.{4}WEBP"),
)


def picture_in(data: bytes) -> Picture | None:
    return next((Picture(s.media_type, data) for s in _STARTS if re.match(s.data, data)), None)
