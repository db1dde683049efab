"""Decodes and tidies text that came from outside."""

import json
import re
from typing import Any


def encoding_of(data: bytes) -> str:
    """Name the codec that the byte order mark asks for, or "utf-8" if there is no mark.

    The others are "utf-8-sig", "utf-16" and "utf-32". Each drops the mark as it decodes.
    """
    name = json.detect_encoding(data)
    # A byte order in the name is a guess from zero bytes, which would take a binary file for text.
    return "utf-8" if name.endswith(("-le", "-be")) else name


def decode_text(data: bytes, errors: str = "replace") -> str:
    """Decode UTF-8, or UTF-16 or UTF-32 with a byte order mark. Line ends stay as they are.

    Raises UnicodeDecodeError only if `errors` is "strict".
    """
    return data.decode(encoding_of(data), errors)


def with_unix_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def whole_text(text: str) -> str:
    """Replace lone surrogates, which UTF-8 cannot hold, with question marks.

    A terminal, a clipboard, JSON or a file's name can give them.
    """
    return text.encode(errors="replace").decode()


def json_object(text: str) -> dict[str, Any]:
    """Parse a JSON object. Any other text gives an empty one."""
    try:
        found = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return found if isinstance(found, dict) else {}


MAX_TEXT = 2000  # Room for a message and a short stack.
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]+")


def clip(text: str) -> str:
    return text if len(text) <= MAX_TEXT else text[: MAX_TEXT - 1] + "…"


def one_line(text: str) -> str:
    """Clip text to one line that cannot drive a terminal or pass for a line of ours."""
    return _CONTROL.sub(" ", clip(text)).strip()


_ESCAPES = re.compile(
    r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\))|[\0-\b\v-\x1f\x7f-\x9f]"
)


def without_escapes(text: str) -> str:
    """Remove colour codes and other control characters, except tabs and line ends."""
    return _ESCAPES.sub("", text)
