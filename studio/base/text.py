"""Makes the best of text that came from outside. Nothing here raises."""

import json
import re
from typing import Any


def whole_text(text: str) -> str:
    """Lone surrogates, which UTF-8 cannot hold, become question marks.

    A terminal, a clipboard, JSON or a file's name can give them.
    """
    return text.encode(errors="replace").decode()


def json_object(text: str) -> dict[str, Any]:
    """Empty for anything else."""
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
    """Clipped, and unable to drive a terminal or to pass for a line of ours."""
    return _CONTROL.sub(" ", clip(text)).strip()


_ESCAPES = re.compile(
    r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\))|[\0-\b\v-\x1f\x7f-\x9f]"
)


def without_escapes(text: str) -> str:
    """No colour codes or other control characters, but for tabs and line ends."""
    return _ESCAPES.sub("", text)
