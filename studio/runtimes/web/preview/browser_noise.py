"""What a browser reports as an uncaught error, though the game did nothing wrong."""

import re

NOISE = (
    r"The play\(\) request was interrupted"
    r"|play\(\) failed because the user didn't interact"
    r"|The fetching process for the media resource was aborted"
    r"|The user has exited the lock before this request was completed"
    r"|Pointer lock cannot be acquired immediately after the user has exited"
    r"|ResizeObserver loop"
)
"""A pattern that Python and JavaScript read alike."""


def is_noise(message: str) -> bool:
    return bool(re.search(NOISE, message))
