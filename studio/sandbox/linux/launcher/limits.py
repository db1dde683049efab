"""One run's limits on processes, memory and disk space."""

import os
import resource

from .disk_reserve import DiskReserve
from .tree import LinuxProcessTree
from .usage import Usage

THREADS_PER_PROCESS = 8  # Node has about as many.
_LOOK_SECONDS = 0.05  # A process can fill about 100 MiB in this time.
_NEVER = float("inf")
_SLACK = 8  # The kernel lets a run pass its limit by this much, so that a look finds it over.


class Limits:
    def __init__(
        self,
        memory_mib: int | None = None,
        max_processes: int | None = None,
        disk_reserve_mib: int | None = None,
        on_disk: tuple[str, ...] = (),
        in_memory: tuple[str, ...] = (),
    ) -> None:
        """`on_disk` are the host's paths that the run can write, and `in_memory` its own tmpfs."""
        self._memory_mib, self._processes, self._in_memory = memory_mib, max_processes, in_memory
        self._disks = DiskReserve(on_disk, disk_reserve_mib) if disk_reserve_mib else None
        self._look_at = 0.0

    @property
    def pause(self) -> float:
        """The most seconds that may pass before the next call of `passed`."""
        pause = _LOOK_SECONDS if self._memory_mib or self._processes else _NEVER
        return min(pause, self._disks.pause) if self._disks else pause

    def impose(self, init: int) -> None:
        """Have the kernel refuse the run's forks too, as they can outrun the looks.

        It does not hold root to that. Before Linux 5.14 it would count all of the user's threads.
        """
        if self._processes and _kernel_version() >= (5, 14):
            most = int(self._processes * THREADS_PER_PROCESS) + _SLACK
            now = resource.prlimit(init, resource.RLIMIT_NPROC)[0]
            if now == resource.RLIM_INFINITY or most < now:
                resource.prlimit(init, resource.RLIMIT_NPROC, (most, most))

    def passed(self, tree: LinuxProcessTree, now: float) -> tuple[str, str] | None:
        """Return the cause and the detail for a `RunEnding`, if the run must be killed."""
        if self._disks and (path := self._disks.endangered(tree.bytes_written, tree.writes)):
            return "disk", path
        if not (self._memory_mib or self._processes) or now < self._look_at:
            return None
        self._look_at = now + _LOOK_SECONDS * 0.9
        cause = tree.look(lambda usage: self._passed_by(usage, tree), None)
        return (cause, "") if cause else None

    def finish(self) -> str | None:
        """Free what was set aside. Returns a path on a disk that ran low since the last look."""
        if self._disks is None:
            return None
        path = self._disks.endangered()
        self._disks.close()
        return path

    def _passed_by(self, usage: Usage, tree: LinuxProcessTree) -> str | None:
        most = self._processes
        if most and usage.has_more_tasks(most, most * THREADS_PER_PROCESS):
            return "processes"
        if self._memory_mib:
            stored = sum(map(tree.kib_stored_in, self._in_memory))
            if usage.has_more_memory(self._memory_mib * 1024, stored):
                return "memory"
        return None


def _kernel_version() -> tuple[int, int]:
    major, minor = os.uname().release.replace("-", ".").split(".")[:2]
    return int(major), int(minor.rstrip("+"))
