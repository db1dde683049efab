"""What macOS says about processes. The numbers and offsets are those of <sys/proc_info.h>."""

import ctypes
import struct
from typing import Any

_LIST_FDS, _SHORT_INFO, _SOCKET_INFO = 1, 13, 3
_SHORT_INFO_BYTES, _STATUS_AT, _ZOMBIE = 64, 12, 5
_USAGE_BYTES, _FOOTPRINT_AT = 96, 72  # struct rusage_info_v0
_SOCKET_BYTES, _KIND_AT, _PORT_AT, _STATE_AT = 792, 256, 268, 344
_IS_SOCKET, _IS_TCP, _IS_LISTENING = 2, 2, 1
_FD_ENTRY = struct.Struct("iI")
_BY_SERVICE_NAME, _UNLOGGED = 2, 0x40000000
_ROOM_TO_GROW = 256  # For processes that start between counting and listing.


def system_library() -> ctypes.CDLL:
    library = ctypes.CDLL("/usr/lib/libSystem.B.dylib")
    number, pointer = ctypes.c_int, ctypes.c_void_p
    library.proc_pidinfo.argtypes = [number, number, ctypes.c_uint64, pointer, number]
    # It is variadic, and Apple's processors pass whatever follows the declared ones differently.
    library.sandbox_check.argtypes = [number, ctypes.c_char_p, number]
    return library


class Processes:
    """The Mac's processes. One that has gone, or is another user's, has no memory or ports."""

    def __init__(self, library: Any) -> None:
        self._library = library

    def all(self) -> list[int]:
        room = self._library.proc_listallpids(None, 0) + _ROOM_TO_GROW
        pids = (ctypes.c_int * room)()
        count = self._library.proc_listallpids(pids, ctypes.sizeof(pids))
        if count <= 0:
            raise OSError("macOS did not list its processes")
        return [pid for pid in pids[:count] if pid > 1]

    def is_alive(self, pid: int) -> bool:
        info = ctypes.create_string_buffer(_SHORT_INFO_BYTES)
        filled = self._library.proc_pidinfo(pid, _SHORT_INFO, 0, info, len(info))
        return filled == len(info) and _number(info, _STATUS_AT) != _ZOMBIE

    def look_up_verdict(self, pid: int, service: str) -> int:
        """Ask whether a process may find a Mach service: 0 if so, 1 if not, else an error."""
        how = _BY_SERVICE_NAME | _UNLOGGED
        return int(self._library.sandbox_check(pid, b"mach-lookup", how, service.encode()))

    def footprint(self, pid: int) -> int:
        """Return its bytes of private memory, compressed included, as Activity Monitor counts."""
        usage = ctypes.create_string_buffer(_USAGE_BYTES)
        failed = self._library.proc_pid_rusage(pid, 0, usage)
        return 0 if failed else _number(usage, _FOOTPRINT_AT, "Q")

    def listening_ports(self, pid: int) -> set[int]:
        needed = self._library.proc_pidinfo(pid, _LIST_FDS, 0, None, 0)
        if needed <= 0:
            return set()
        table = ctypes.create_string_buffer(needed)
        filled = max(0, self._library.proc_pidinfo(pid, _LIST_FDS, 0, table, needed))
        info, ports = ctypes.create_string_buffer(_SOCKET_BYTES), set()
        for fd, kind in _FD_ENTRY.iter_unpack(table.raw[:filled]):
            if (
                kind == _IS_SOCKET
                and self._library.proc_pidfdinfo(pid, fd, _SOCKET_INFO, info, len(info)) > 0
                and _number(info, _KIND_AT) == _IS_TCP
                and _number(info, _STATE_AT) == _IS_LISTENING
            ):
                ports.add(_number(info, _PORT_AT, "!H"))
        return ports


def _number(buffer: "ctypes.Array[ctypes.c_char]", offset: int, form: str = "I") -> int:
    return int(struct.unpack_from(form, buffer, offset)[0])
