"""Finds the file and the line that an error's text names."""

import re
from typing import NamedTuple
from urllib.parse import unquote

_QUERY, _LINE = r"(?:\?[^\s:()]{0,200})?", r"(?::|, line )(\d{1,9})(?::\d+)?"
_SITE = r"(?:[a-z-]{2,20}://[^/\s]{1,300}/)?"
_PLACES = (
    # The studio's own form comes last in a message, and its path may have spaces.
    re.compile(rf"\({_SITE}([^():?\n]{{1,300}}\.[A-Za-z]\w{{0,9}}){_QUERY}{_LINE}\)\W*\d*\W*$"),
    re.compile(rf"(?<![^\s(\[]){_SITE}([\w@%./-]{{1,300}}\.[A-Za-z]\w{{0,9}}){_QUERY}{_LINE}"),
)


class SourceLocation(NamedTuple):
    file: str
    """As the error gives it, and so untrusted."""
    line: int
    start: int
    end: int
    """Where the text names it."""


def place_in(text: str) -> SourceLocation | None:
    for pattern in _PLACES:
        if (found := pattern.search(text)) and int(found[2]):
            return SourceLocation(unquote(found[1]), int(found[2]), found.start(1), found.end(2))
    return None
