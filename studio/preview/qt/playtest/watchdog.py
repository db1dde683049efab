"""Tells a page that has stopped answering from one that is slow, and watches its memory."""

import os
import time
from collections.abc import Callable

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
        """Ask several times a second."""
        silence, worked = time.monotonic() - self._heard, _processor_seconds(self._renderer())
        if self._worked is None:
            self._worked = worked
        if worked is None or self._worked is None or worked - self._worked < WORKING_SECONDS:
            return silence > WAITING_SECONDS
        return silence > SILENT_SECONDS

    def is_too_big(self) -> bool:
        status = _status(self._renderer())
        return bool(status) and int(status[21]) * os.sysconf("SC_PAGESIZE") >> 20 > PAGE_MEMORY_MIB


def _processor_seconds(pid: int) -> float | None:
    status = _status(pid)
    return (int(status[11]) + int(status[12])) / os.sysconf("SC_CLK_TCK") if status else None


def _status(pid: int) -> list[bytes]:
    """The main thread's fields from `state` on, as in proc_pid_stat(5). Empty if it is gone."""
    try:
        with open(f"/proc/{pid}/task/{pid}/stat", "rb") as file:
            return file.read().rpartition(b")")[2].split()
    except OSError:
        return []
