"""One step, from the scan before it to the scan after it."""

import contextlib
import threading
from collections.abc import Callable, Sequence

from studio.base.errors import StudioError
from studio.games.checkpoints.exclusions import LeftOut
from studio.games.checkpoints.follower import Followed, Follower
from studio.games.checkpoints.open_steps import StepMark
from studio.games.checkpoints.scan import Scan

THREAD_NAME = "open step"

_FOLLOW_AFTER = 0.03  # The shortest commands are over by then, and a watch takes as long to end.
_PULSE_SECONDS = 0.1


class AgentStep:
    """A step that is running. `Checkpoints.begin_step` makes one; call `end` however it ends.

    Meanwhile it notes that the studio is alive, and records what a command has changed so far. That
    leaves little to work out after a kill. Threads do both, so that a hung window does not stop it.
    A command of the creator's own has no `mark`, so its changes stay theirs.
    """

    def __init__(
        self,
        mark: StepMark | None,
        left_out: Sequence[LeftOut],
        *,
        followed: Followed | None,
        close: Callable[[bool], Scan | None],
        scan: Scan | None = None,
    ) -> None:
        self.scans = [scan]
        """The scan before it and, once it has ended, the one after it. None was not made."""
        self.left_out = left_out
        """What could not be saved when the step began."""
        self._mark, self._followed, self._close = mark, followed, close
        self._is_over, self._was_followed = threading.Event(), False
        self._thread = threading.Thread(target=self._attend, name=THREAD_NAME, daemon=True)
        self._thread.start()

    def end(self, *, has_run: bool = True) -> None:
        """Record what the step changed. If that fails, the store's next use does it. It blocks."""
        self._is_over.set()
        self._thread.join()
        if self._mark:
            try:
                self._mark.still_running()
                with contextlib.suppress(StudioError):
                    self.scans.append(self._close(has_run))
            finally:
                self._mark.abandon()
        elif self._was_followed:  # A shorter one has written little.
            with contextlib.suppress(StudioError):
                self._close(has_run)

    def _attend(self) -> None:
        if self._is_over.wait(_FOLLOW_AFTER):
            return
        self._was_followed = True
        follower = self._followed and Follower(self._followed)
        while not self._is_over.wait(_PULSE_SECONDS if self._mark else None):
            if self._mark:
                self._mark.still_running()
        if follower:
            follower.stop()
