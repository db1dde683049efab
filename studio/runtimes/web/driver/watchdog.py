"""Tells a page that has stopped answering from one that is slow, and watches its memory."""

import time
from collections.abc import Callable

from studio.runtimes.web.driver.process_usage import usage_of

SILENT_SECONDS = 4.5  # Leaves time to start, play and report within ten seconds.
# The page's own thread must have worked this long in its silence. Otherwise it is waiting for
# software rendering or for a busy machine, and is given far longer.
WORKING_SECONDS = 2.0
WAITING_SECONDS = 25.0
# Well under the sandbox's limit, at which the whole play-test would end with no report.
PAGE_MEMORY_MIB = 2048


class Watchdog:
    def __init__(self, renderer: Callable[[], int]) -> None:
        self._renderer = renderer
        self.feed()

    def feed(self) -> None:
        self._heard = time.monotonic()
        self._worked: float | None = None

    def is_frozen(self) -> bool:
        """Whether the page has stopped answering. Call it several times a second."""
        silence, usage = time.monotonic() - self._heard, usage_of(self._renderer())
        worked = usage.seconds if usage else None
        if self._worked is None:
            self._worked = worked
        if worked is None or self._worked is None or worked - self._worked < WORKING_SECONDS:
            return silence > WAITING_SECONDS
        return silence > SILENT_SECONDS

    def is_too_big(self) -> bool:
        usage = usage_of(self._renderer())
        return usage is not None and usage.memory >> 20 > PAGE_MEMORY_MIB
