"""Every process of one run, seen through the run's own /proc.

That lists the run's processes and no others, however they have detached, and a descriptor from it
names one process for good, so no signal can reach a stranger that took over an id.
"""

import os

from .kernel import pidfd_send_signal
from .spawning import number_after

KILL, TERM = 9, 15
_USED = (b"\nRssAnon:", b"\nRssShmem:", b"\nVmSwap:")
_SHARE = (b"\nPss_Anon:", b"\nPss_Shmem:", b"\nSwapPss:")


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
        processes = self._open_all()
        for fd in processes:
            send(fd, TERM)
            os.close(fd)
        return bool(processes)

    def exceeds(self, limit_kib: int) -> bool:
        """Say whether the tree's memory, with its /dev/shm, is over the limit."""
        processes = self._open_all()
        try:
            if not processes:
                return False
            stored = self._stored_in_memory()
            used = [_sum(fd, "status", _USED) or 0 for fd in processes]
            if stored + sum(used) <= limit_kib:
                return False
            # That counts pages shared after a fork several times. The exact figure is slow.
            shares = (_sum(fd, "smaps_rollup", _SHARE) for fd in processes)
            exact = (a if b is None else b for a, b in zip(used, shares, strict=True))
            return stored + sum(exact) > limit_kib
        finally:
            for fd in processes:
                os.close(fd)

    def _stored_in_memory(self) -> int:
        try:
            shm = os.statvfs(f"{self._root}/dev/shm")
        except OSError:
            return 0
        return (shm.f_blocks - shm.f_bfree) * shm.f_frsize // 1024

    def _open_all(self) -> list[int]:
        try:
            proc = os.open(f"{self._root}/proc", os.O_RDONLY | os.O_DIRECTORY)
        except OSError:
            return []
        found = []
        try:
            # Until bubblewrap has changed its root, this is still the host's /proc.
            if os.readlink("1/ns/pid", dir_fd=proc) == self._namespace:
                for name in os.listdir(proc):
                    if name.isdigit() and name != "1":
                        try:  # noqa: SIM105
                            found.append(os.open(name, os.O_RDONLY, dir_fd=proc))
                        except OSError:
                            pass
        except OSError:
            pass
        finally:
            os.close(proc)
        return found


def _sum(process: int, name: str, labels: tuple[bytes, ...]) -> int | None:
    try:
        fd = os.open(name, os.O_RDONLY, dir_fd=process)
        try:
            text = os.read(fd, 1 << 14)
        finally:
            os.close(fd)
    except OSError:
        return None
    if labels[0] not in text:
        return None
    return sum(number_after(label, text) or 0 for label in labels)
