"""Runs beside a dev server, in the same run, and says which ports that run listens on.

A run sees only its own processes, so another command's server is never taken for the game's.
"""

import contextlib
import os
import time

MARK = "playpen-ports:"
_LISTENING = "0A"
# Seconds since the start, and the pause between looks until then. Later ports are not the page's.
_PACE = ((10, 0.05), (180, 0.5))


def main() -> None:
    if not os.path.isdir("/proc/net"):  # As on macOS.
        return
    began = time.monotonic()
    reported: set[int] = set()
    for until, pause in _PACE:
        while time.monotonic() - began < until:
            if (ports := _own_ports()) != reported:
                # The kernel's table is no snapshot: one reading can show a port and miss an older.
                reported = ports | _own_ports()
                os.write(1, f"\n{MARK}{' '.join(map(str, sorted(reported)))}\n".encode())
            time.sleep(pause)


def _own_ports() -> set[int]:
    listeners = {}
    for table in ("/proc/net/tcp", "/proc/net/tcp6"):
        with contextlib.suppress(OSError), open(table) as rows:
            for fields in map(str.split, rows):
                if fields[3] == _LISTENING:
                    listeners[f"socket:[{fields[9]}]"] = int(fields[1].rpartition(":")[2], 16)
    ports = set()
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError):
            for number in os.listdir(f"/proc/{pid}/fd"):
                with contextlib.suppress(OSError, KeyError):
                    ports.add(listeners[os.readlink(f"/proc/{pid}/fd/{number}")])
    return ports
