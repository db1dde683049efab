"""How much a process has worked and how large it is, on each system."""

import ctypes
import os
import sys
from typing import NamedTuple


class ProcessUsage(NamedTuple):
    seconds: float
    """Of processor time: the main thread's on Linux, and every thread's elsewhere."""
    memory: int
    """In bytes."""


if sys.platform == "win32":
    from ctypes import wintypes

    _MAY_ASK = 0x1000 | 0x0010  # For limited information, and about its memory.
    _kernel = ctypes.WinDLL("kernel32")
    _kernel.OpenProcess.restype = wintypes.HANDLE

    def usage_of(pid: int) -> ProcessUsage | None:
        process = wintypes.HANDLE(_kernel.OpenProcess(_MAY_ASK, False, pid))
        if not process:
            return None
        times = [ctypes.c_uint64() for _ in ("created", "ended", "kernel", "user")]
        counters = (ctypes.c_uint64 * 9)()  # PROCESS_MEMORY_COUNTERS; the third is the working set.
        known = _kernel.GetProcessTimes(process, *map(ctypes.byref, times))
        known &= _kernel.K32GetProcessMemoryInfo(process, counters, ctypes.sizeof(counters))
        _kernel.CloseHandle(process)
        return ProcessUsage((times[2].value + times[3].value) / 1e7, counters[2]) if known else None

elif sys.platform == "darwin":
    _system = ctypes.CDLL(None)

    def usage_of(pid: int) -> ProcessUsage | None:
        fields = (ctypes.c_uint64 * 12)()  # rusage_info_v0, whose first two words are a UUID.
        if pid <= 0 or _system.proc_pid_rusage(pid, 0, fields):
            return None
        tick = (ctypes.c_uint32 * 2)()  # Nanoseconds, as a fraction: not 1 on Apple's processors.
        _system.mach_timebase_info(tick)
        return ProcessUsage((fields[2] + fields[3]) * tick[0] / tick[1] / 1e9, fields[9])

else:

    def usage_of(pid: int) -> ProcessUsage | None:
        """Measure a process. Return None if it is gone, or the system will not say."""
        try:
            with open(f"/proc/{pid}/task/{pid}/stat", "rb") as file:
                fields = file.read().rpartition(b")")[2].split()  # From `state` on.
        except OSError:
            return None
        if not fields:
            return None
        seconds = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
        return ProcessUsage(seconds, int(fields[21]) * os.sysconf("SC_PAGESIZE"))
