"""What a creator is told when a model does not answer."""

import re

from studio.base.error_codes import ModelErrorCode
from studio.base.errors import StudioError

QUOTE_CHARACTERS = 240  # Room for a server's reason, but not for a request that it echoes.
KEY_FRAGMENT = 6  # Servers echo keys in part, as in "sk-abc***xyz"; this much of one is masked.


class ModelError(StudioError):
    def __init__(
        self,
        message: str,
        next_step: str = "",
        *,
        code: ModelErrorCode = "bad_reply",
        link: str = "",
    ) -> None:
        """`link` is the page on which to take the next step. It never comes from a server."""
        super().__init__(message, next_step, code=code)
        self.link = link


def quote(text: str, key: str | None) -> str:
    """Put a server's words on one short line, without the key or a recognisable part of it."""
    words = "".join(c if c.isprintable() else " " for c in text[: 20 * QUOTE_CHARACTERS]).split()
    line = " ".join(words)
    if key and len(key) < KEY_FRAGMENT:
        line = re.sub(rf"(?<!\w){re.escape(key)}(?!\w)", "[key]", line)
    elif key:
        fragments = {key[i : i + KEY_FRAGMENT] for i in range(len(key) - KEY_FRAGMENT + 1)}
        line = " ".join("[key]" if any(f in word for f in fragments) else word for word in words)
    return line if len(line) <= QUOTE_CHARACTERS else f"{line[: QUOTE_CHARACTERS - 1]}…"
