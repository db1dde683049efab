"""What the processes of one run use, read from that run's own /proc."""

import os

from .spawning import number_after

_USED = (b"\nRssAnon:", b"\nRssShmem:", b"\nVmSwap:")
_SHARE = (b"\nPss_Anon:", b"\nPss_Shmem:", b"\nSwapPss:")
_MEMFD = "/memfd:"


class Usage:
    """One look at a run. A process that ends meanwhile counts for nothing."""

    def __init__(self, proc: int, pids: list[str]) -> None:
        """`proc` is a descriptor of the run's /proc, and `pids` its processes but for the first."""
        self._proc, self._pids = proc, pids
        self._statuses: list[bytes] | None = None

    def has_more_tasks(self, processes: int, threads: int) -> bool:
        if len(self._pids) > processes:
            return True
        return sum(_sum(status, (b"\nThreads:",)) for status in self._read_statuses()) > threads

    def has_more_memory(self, limit_kib: int, stored_kib: int) -> bool:
        """Say whether its memory, its memfds and the `stored_kib` in its tmpfs pass the limit."""
        used = [_sum(status, _USED) for status in self._read_statuses()]
        if stored_kib + sum(used) + _most_in_memfds() <= limit_kib:
            return False
        memfds = self._memfds()
        stored_kib += sum(memfds.values())
        if stored_kib + sum(used) <= limit_kib:
            return False
        # That counts a page once for each process that shares it. The exact figure is slow.
        for pid, rough in zip(self._pids, used, strict=True):
            shares = self._read(f"{pid}/smaps_rollup")
            stored_kib += _sum(shares, _SHARE) if _SHARE[0] in shares else rough
            if memfds:
                stored_kib -= self._mapped_share(pid, memfds)
        return stored_kib > limit_kib

    def bytes_written(self) -> int | None:
        """Count what the run has written to anything, or None if the kernel does not say.

        A process that has ended is counted in the one that waited for it.
        """
        counts = self._read_io()
        if not counts[0]:
            return None
        # The first misses writes through a mapping, and the second those to a tmpfs.
        return max(
            sum(_sum(each, (label,)) for each in counts) for label in (b"wchar:", b"\nwrite_bytes:")
        )

    def writes(self) -> int | None:
        """Count the run's calls that wrote, as `bytes_written` counts their bytes."""
        counts = self._read_io()
        return sum(_sum(each, (b"\nsyscw:",)) for each in counts) if counts[0] else None

    def _read_io(self) -> list[bytes]:
        return [self._read(f"{pid}/io") for pid in ("1", *self._pids)]

    def _memfds(self) -> dict[int, int]:
        """Map the inode of each memfd that is open to the KiB in it."""
        found = {}
        for pid in self._pids:
            try:
                table = os.open(f"{pid}/fd", os.O_RDONLY, dir_fd=self._proc)
            except OSError:
                continue
            try:
                for name in os.listdir(table):
                    try:
                        if os.readlink(name, dir_fd=table).startswith(_MEMFD):
                            status = os.stat(name, dir_fd=table)
                            found[status.st_ino] = status.st_blocks // 2
                    except OSError:
                        continue
            except OSError:
                continue
            finally:
                os.close(table)
        return found

    def _mapped_share(self, pid: str, memfds: dict[int, int]) -> int:
        """Count the KiB of these memfds that are also in a process's own figure."""
        total, maps = 0, self._read(f"{pid}/smaps").split(b" " + _MEMFD.encode())
        for before, after in zip(maps, maps[1:], strict=False):  # noqa: RUF007
            _, permissions, *_, inode = before.rpartition(b"\n")[2].split()
            if permissions.endswith(b"s") and inode.isdigit() and int(inode) in memfds:
                total += _sum(after, (b"\nPss:",))
        return total

    def _read_statuses(self) -> list[bytes]:
        if self._statuses is None:
            self._statuses = [self._read(f"{pid}/status") for pid in self._pids]
        return self._statuses

    def _read(self, name: str) -> bytes:
        try:
            with open(os.open(name, os.O_RDONLY, dir_fd=self._proc), "rb", buffering=0) as file:
                return file.read()
        except OSError:
            return b""


def _most_in_memfds() -> int:
    """Return the KiB that all the computer's memfds can hold now, which is quick to learn."""
    with open("/proc/meminfo", "rb", buffering=0) as file:
        text = file.read()
    return _sum(text, (b"\nShmem:", b"\nSwapTotal:")) - _sum(text, (b"\nSwapFree:",))


def _sum(text: bytes, labels: tuple[bytes, ...]) -> int:
    return sum(number_after(label, text) or 0 for label in labels)
