"""Every process of one run.

A process belongs to it if it is in the watcher's session, or if it bears the run's mark: the name
of a Mach service that does not exist, and that only this run's profile allows. A process can leave
its session, its parent and its environment, but not its profile.
"""

import os
import signal
import time

from .processes import Processes

_PAUSE_SECONDS = 0.002
_EMPTY_SCANS = 2  # One look misses a process that forks and ends between the list and the check.


class MacProcessTree:
    def __init__(self, processes: Processes, watcher: int, mark: str) -> None:
        self._processes, self._watcher, self._mark = processes, watcher, mark

    def holds(self, pid: int) -> bool:
        try:
            return pid != self._watcher and (os.getsid(pid) == self._watcher or self.marks(pid))
        except OSError:
            return False

    def marks(self, pid: int) -> bool:
        """Say whether a process bears this run's mark.

        A process with no sandbox, or a lax one, may find any name, so ask about another too.
        That comes first, or a stranger that entered its own sandbox between the two would pass.
        """
        verdict = self._processes.look_up_verdict
        return verdict(pid, f"{self._mark}.never") == 1 and verdict(pid, self._mark) == 0

    def members(self) -> list[int]:
        return [p for p in self._processes.all() if self.holds(p) and self._processes.is_alive(p)]

    def exceeds(self, limit_bytes: int) -> bool:
        return sum(map(self._processes.footprint, self.members())) > limit_bytes

    def send(self, number: int) -> int:
        """Signal every process of the run, and count them."""
        reached = 0
        for pid in self.members():
            try:
                os.kill(pid, number)
            except PermissionError:
                continue
            except ProcessLookupError:
                pass  # It may have left a child, so it counts.
            reached += 1
        return reached

    def kill(self) -> None:
        """Kill every process of the run, and return when none is left."""
        clean = 0
        while clean < _EMPTY_SCANS:
            clean = 0 if self.send(signal.SIGKILL) else clean + 1
            time.sleep(0 if clean else _PAUSE_SECONDS)
