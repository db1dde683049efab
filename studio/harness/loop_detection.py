"""Notices a model that is getting nowhere."""

import json
import re
from collections import Counter

STOP_AT_REPEAT = 5

_FENCED = re.compile(r"^ {0,3}```[^\n]*\n(.*?)(?:^ {0,3}```|\Z)", re.M | re.S)
_WHOLE_PAGE = re.compile(r"^\s*<(?:!doctype html|html[ >])", re.I | re.M)
_SNIPPET_LINES = 15  # After real edits, this much code in a reply is only an illustration.


def printed_code(text: str, *, changed_files: bool) -> bool:
    """Say whether a reply holds code that was meant for the game."""
    lines = sum(len(block.strip().splitlines()) for block in _FENCED.findall(text))
    if changed_files:
        return lines > _SNIPPET_LINES
    return lines > 0 or bool(_WHOLE_PAGE.search(text))


class Repeats:
    """Counts each call since the last one that was both new and successful."""

    def __init__(self) -> None:
        self._seen: set[str] = set()
        self._recent: Counter[str] = Counter()

    def note(self, name: str, arguments: str, succeeded: bool) -> int:
        """Count a call, and return how often it has been made lately."""
        try:
            arguments = json.dumps(json.loads(arguments), sort_keys=True)
        except (ValueError, RecursionError):
            arguments = "broken"
        call = f"{name} {arguments}"
        if succeeded and call not in self._seen:
            self._recent.clear()
        self._seen.add(call)
        self._recent[call] += 1
        return self._recent[call]
