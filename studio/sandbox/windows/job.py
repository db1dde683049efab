"""Has Windows end a process when the studio ends, however that comes about."""

import sys
from collections.abc import Callable

_EXTENDED_LIMITS, _KILL_ON_CLOSE = 9, 0x2000
_SET_QUOTA_AND_TERMINATE = 0x0101

if sys.platform == "win32":
    import ctypes
    from ctypes import wintypes

    class _Limits(ctypes.Structure):
        """JOBOBJECT_EXTENDED_LIMIT_INFORMATION"""

        _fields_ = (
            ("times", ctypes.c_int64 * 2),
            ("flags", wintypes.DWORD),
            ("working_set", ctypes.c_size_t * 2),
            ("processes", wintypes.DWORD),
            ("affinity", ctypes.c_size_t),
            ("classes", wintypes.DWORD * 2),
            ("io", ctypes.c_uint64 * 6),
            ("memory", ctypes.c_size_t * 4),
        )

    _kernel = ctypes.WinDLL("kernel32", use_last_error=True)
    _kernel.CreateJobObjectW.restype = _kernel.OpenProcess.restype = wintypes.HANDLE

    def hold(pid: int) -> Callable[[], object]:
        """Put a process in a job that ends with the studio. Raises OSError.

        Returns the function that ends it sooner, which may be called once.
        """
        job = wintypes.HANDLE(_kernel.CreateJobObjectW(None, None))
        process = wintypes.HANDLE(_kernel.OpenProcess(_SET_QUOTA_AND_TERMINATE, False, pid))
        limits = _Limits(flags=_KILL_ON_CLOSE)
        is_held = _kernel.SetInformationJobObject(
            job, _EXTENDED_LIMITS, ctypes.byref(limits), ctypes.sizeof(limits)
        ) and _kernel.AssignProcessToJobObject(job, process)
        error = ctypes.get_last_error()
        _kernel.CloseHandle(process)
        if not is_held:
            _kernel.CloseHandle(job)
            raise ctypes.WinError(error)
        return lambda: _kernel.CloseHandle(job)

else:

    def hold(pid: int) -> Callable[[], object]:
        """Do nothing, as only Windows has jobs. Everywhere, the guest ends when its stdin does."""
        return lambda: None
