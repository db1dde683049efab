"""The five functions of macOS's libSystem that the backend calls, answered from Linux's /proc."""

import contextlib
import ctypes
import os
import resource
import struct
import zlib


def _fill(buffer, data):
    assert len(data) <= ctypes.sizeof(buffer)
    ctypes.memmove(buffer, data, len(data))
    return len(data)


def _status(pid):
    try:
        with open(f"/proc/{pid}/status", errors="replace") as lines:
            return {name: rest.split() for name, _, rest in (x.partition(":") for x in lines)}
    except OSError:
        return {}


def proc_listallpids(buffer, size):
    pids = [int(name) for name in os.listdir("/proc") if name.isdigit()]
    if buffer is not None:
        _fill(buffer, struct.pack(f"{len(pids)}i", *pids))
    return len(pids)


def proc_pidinfo(pid, flavor, argument, buffer, size):
    if flavor == 13:  # struct proc_bsdshortinfo
        if not (status := _status(pid)):
            return 0
        state = 5 if status["State"][0] == "Z" and status["Threads"] == ["1"] else 2
        return _fill(buffer, struct.pack("4I16s8I", pid, 0, 0, state, b"", *[0] * 8))
    assert flavor == 1  # struct proc_fdinfo, for each descriptor
    table = b""
    with contextlib.suppress(OSError):
        fds = os.listdir(f"/proc/{pid}/fd")
        if buffer is None:
            return 8 * (len(fds) + 20)
        for fd in fds:
            table += struct.pack("iI", int(fd), 2 if _target(pid, fd).startswith("socket:") else 1)
    return 0 if buffer is None else _fill(buffer, table[:size])


def _target(pid, fd):
    try:
        return os.readlink(f"/proc/{pid}/fd/{fd}")
    except OSError:
        return ""


_LISTENING = {}


def proc_pidfdinfo(pid, fd, flavor, buffer, size):
    assert flavor == 3
    if (target := _target(pid, fd)) not in _LISTENING:
        _LISTENING[target] = None
        for table in ("tcp", "tcp6"):
            with contextlib.suppress(OSError), open(f"/proc/net/{table}") as rows:
                for row in map(str.split, rows):
                    if row[3] == "0A":
                        _LISTENING[f"socket:[{row[9]}]"] = int(row[1].rpartition(":")[2], 16)
    port = _LISTENING[target]
    # proc_fileinfo; socket_info up to soi_kind; then tcp_sockinfo's ports and its state.
    head = struct.pack("24x232xi4x", 2)
    tcp = struct.pack("!4xH2x72x", port or 0) + struct.pack("i", 1 if port else 4)
    return _fill(buffer, (head + tcp).ljust(792, b"\0"))


def proc_pid_rusage(pid, flavor, buffer):
    assert flavor == 0
    if "RssAnon" not in (status := _status(pid)):
        return -1
    _fill(buffer, struct.pack("16s10Q", b"", *[0] * 7, int(status["RssAnon"][0]) * 1024, 0, 0))
    return 0


def sandbox_check(pid, operation, kind, name):
    assert (operation, kind & 0xFF) == (b"mach-lookup", 2)
    try:
        mark = resource.prlimit(pid, resource.RLIMIT_RTTIME)[1]
    except OSError:
        return -1
    return 0 if mark in (resource.RLIM_INFINITY, zlib.crc32(name)) else 1
