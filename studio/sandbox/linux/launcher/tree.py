"""Every process of one run, seen through the run's own /proc.

That lists the run's processes and no others, however they have detached, and a descriptor from it
names one process for good, so no signal can reach a stranger that took over an id.
"""

import os

from .kernel import pidfd_send_signal
from .usage import Usage

TYPE_CHECKING = False  # `typing` is slow to import.
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    T = TypeVar("T")

KILL, TERM = 9, 15


def send(fd: int, signal: int) -> None:
    try:  # noqa: SIM105
        pidfd_send_signal(fd, signal)
    except OSError:
        pass


class LinuxProcessTree:
    def __init__(self, init: int, namespace: int | None) -> None:
        self._root = f"/proc/{init}/root"
        self._namespace = f"pid:[{namespace}]"

    def terminate(self) -> bool:
        """Send TERM to every process. Returns False if the command has not begun."""
        return self._with_processes(_terminate, False)

    def look(self, measure: "Callable[[Usage], T]", idle: "T") -> "T":
        """Measure what the tree uses. Returns `idle` if the command has not begun, or has ended."""
        return self._with_processes(lambda proc, pids: measure(Usage(proc, pids)), idle)

    def bytes_written(self) -> int | None:
        nothing: int | None = 0
        return self.look(Usage.bytes_written, nothing)

    def writes(self) -> int | None:
        nothing: int | None = 0
        return self.look(Usage.writes, nothing)

    def kib_stored_in(self, tmpfs: str) -> int:
        try:
            status = os.statvfs(self._root + tmpfs)
        except OSError:
            return 0
        return (status.f_blocks - status.f_bfree) * status.f_frsize // 1024

    def _with_processes(self, work: "Callable[[int, list[str]], T]", idle: "T") -> "T":
        """Call `work` with the run's /proc, and the ids in it but for bubblewrap's own."""
        try:
            proc = os.open(f"{self._root}/proc", os.O_RDONLY | os.O_DIRECTORY)
        except OSError:
            return idle
        try:
            # Until bubblewrap has changed its root, this is still the host's /proc.
            if os.readlink("1/ns/pid", dir_fd=proc) != self._namespace:
                return idle
            pids = [name for name in os.listdir(proc) if name.isdigit() and name != "1"]
            return work(proc, pids) if pids else idle
        except OSError:
            return idle
        finally:
            os.close(proc)


def _terminate(proc: int, pids: list[str]) -> bool:
    for pid in pids:
        try:
            fd = os.open(pid, os.O_RDONLY, dir_fd=proc)
        except OSError:
            continue
        send(fd, TERM)
        os.close(fd)
    return True
