"""Makes the best of text that came from outside. Nothing here raises."""

import json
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
