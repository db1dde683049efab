"""Decides how long a run waits at a rate or usage limit."""

import time

from studio.base.errors import StudioError

_LONGEST_SECONDS = 8 * 24 * 3600  # A weekly limit is waited for, and a monthly one is not.
_MARGIN_SECONDS = 5  # The server's clock is not ours.
_GUESSES = (60, 300, 900, *[1800] * 48)  # For a limit that names no time. They outlast a day.


def seconds_to_wait(error: StudioError, earlier_waits: int) -> float | None:
    """Return the wait before the next try, or None if waiting will not mend the error."""
    if error.resets_at is None or earlier_waits >= len(_GUESSES):
        return None
    left = error.resets_at - time.time()
    if left > _LONGEST_SECONDS:
        return None
    if not left > 0:
        return _GUESSES[earlier_waits]
    # A limit that outlasts the time that it named is tried less and less often.
    return max(left + _MARGIN_SECONDS, _GUESSES[earlier_waits - 1] if earlier_waits else 0)
