"""Orders a service's models so that the first, which is preselected, suits building a game."""

import re

_USUAL = re.compile(r"(^|/)(claude-(sonnet|opus)|gpt-\d)")
# The smallest, the dearest, the experimental, and copies or variants of another model.
_SPECIAL = re.compile(
    r"\b(nano|mini|lite|pro|preview|exp|alpha|beta|codex|chat-latest)\b|^ft:|:free$|-\d{4}-\d\d-\d\d$"
)


def rank(name: str, *, uses_tools: bool | None, is_retiring: bool) -> tuple[bool, ...]:
    """Return a model's sort key. Among equals, the caller puts the newest first."""
    name = name.lower()
    return uses_tools is False, is_retiring, bool(_SPECIAL.search(name)), not _USUAL.search(name)
