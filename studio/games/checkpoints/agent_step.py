"""One step of the agent's, from the scan before it to the scan after it."""

import contextlib
import threading
import time
from collections.abc import Callable, Sequence

from studio.base.errors import StudioError
from studio.games.checkpoints.exclusions import LeftOut
from studio.games.checkpoints.open_steps import StepMark

_PULSE_SECONDS = 0.1
_REST_FACTOR = 20  # Between scans, so that they take a twentieth of a processor at most.
_SLOWING = 10  # A step that has run for a minute is scanned every six seconds.


class AgentStep:
    """A step that is running. `Checkpoints.begin_step` makes one; call `end` however it ends.

    Meanwhile it notes that the studio is alive, and records what a command has changed so far. That
    leaves little to work out after a kill. Threads do both, so that a hung window does not stop it.
    """

    def __init__(
        self,
        mark: StepMark,
        left_out: Sequence[LeftOut],
        *,
        record_midway: Callable[[], object] | None,
        close: Callable[[bool], object],
    ) -> None:
        self.left_out = left_out
        """What could not be saved when the step began."""
        self._mark, self._close = mark, close
        self._is_over = threading.Event()
        self._threads = [threading.Thread(target=self._pulse, daemon=True)]
        if record_midway:
            follow = threading.Thread(target=self._follow, args=[record_midway], daemon=True)
            self._threads.append(follow)
        for thread in self._threads:
            thread.start()

    def end(self, *, has_run: bool = True) -> None:
        """Record what the step changed. If that fails, the store's next use does it. It blocks."""
        self._is_over.set()
        try:
            for thread in self._threads:
                thread.join()
            self._mark.still_running()
            with contextlib.suppress(StudioError):
                self._close(has_run)
        finally:
            self._mark.abandon()

    def _pulse(self) -> None:
        while not self._is_over.wait(_PULSE_SECONDS):
            self._mark.still_running()

    def _follow(self, record: Callable[[], object]) -> None:
        began, rest = time.monotonic(), _PULSE_SECONDS
        while not self._is_over.wait(rest):
            scan_began = time.monotonic()
            with contextlib.suppress(StudioError):
                record()
            now = time.monotonic()
            rest = max(_PULSE_SECONDS, (now - scan_began) * _REST_FACTOR, (now - began) / _SLOWING)
