"""Reads how long a server asks us to wait, from its headers or its words. No I/O."""

import math
import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime

_SECONDS_IN = {"ms": 0.001, "milli": 0.001, "h": 3600, "m": 60, "s": 1}
_PART = (
    r"(\d{1,9}(?:\.\d+)?) ?(ms|milli|h|m|s)(?:(?:ec(?:ond)?|econd|second|in(?:ute)?|our)s?)?"
    r"(?![a-z])"
)
# As in "try again in 1m24.5s", "retry after 20 seconds" and Google's "retryDelay": "58s".
_ASKED = re.compile(rf"(?:(?:try again|retry) (?:in|after)|wait|retrydelay)\W+((?:{_PART} ?)+)")


def asked_wait(headers: Mapping[str, str], words: str) -> float | None:
    """Return the seconds that a refusal names, if any. `words` is its body, in lower case."""
    if (seconds := _retry_after(headers.get("retry-after", ""))) is not None:
        return seconds
    if asked := _ASKED.search(words):
        return sum(float(n) * _SECONDS_IN[unit] for n, unit in re.findall(_PART, asked[1]))
    return None


def in_words(seconds: float) -> str:
    """Word a wait, rounded up to whole minutes or hours."""
    minutes = math.ceil(seconds / 60)
    if minutes > 120:
        return f"{math.ceil(minutes / 60)} hours"
    return f"{minutes} minutes" if minutes > 1 else "a minute"


def _retry_after(value: str) -> float | None:
    try:
        seconds = float(value)
    except ValueError:
        try:
            seconds = parsedate_to_datetime(value).timestamp() - time.time()
        except (ValueError, OverflowError):
            return None
    return max(seconds, 0) if math.isfinite(seconds) else None
