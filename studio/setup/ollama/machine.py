"""How much memory and disk this computer has for a model. These calls block."""

import contextlib
import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

SERVICE_HOMES = ("/usr/share/ollama", "/var/lib/ollama")  # Of Ollama as a Linux system service.


def memory_bytes(root: Path = Path("/")) -> int | None:
    """Return the installed memory, or a container's limit if less. None if it is not known."""
    return min(filter(None, (_installed(), *_cgroup_limits(root))), default=None)


def room_bytes() -> int | None:
    """Return the disk space for a download, counting what an unfinished one already holds.

    Ollama does not say where it keeps models. So this is the roomiest of the places that exist,
    and None if there is none.
    """
    own = os.environ.get("OLLAMA_MODELS", "").strip("\"' ")
    rooms = []
    for folder in (own or os.path.expanduser("~/.ollama/models"), *SERVICE_HOMES):
        with contextlib.suppress(OSError):
            rooms.append(shutil.disk_usage(folder).free + _unfinished(Path(folder)))
    return max(rooms, default=None)


def _unfinished(folder: Path) -> int:
    total = 0
    for blobs in ("blobs", ".ollama/models/blobs"):
        with contextlib.suppress(OSError):
            for found in (path.stat() for path in (folder / blobs).glob("*-partial")):
                # The file is sparse, and has its full length from the start.
                total += getattr(found, "st_blocks", found.st_size // 512) * 512
    return total


def _installed() -> int | None:
    if sys.platform == "win32":
        import ctypes

        # MEMORYSTATUSEX is 64 bytes: its length and the load in 32 bits each, then the total.
        status = (ctypes.c_uint64 * 8)(64)
        return int(status[1]) if ctypes.windll.kernel32.GlobalMemoryStatusEx(status) else None
    try:
        return max(0, os.sysconf("SC_PHYS_PAGES")) * os.sysconf("SC_PAGE_SIZE")
    except (OSError, ValueError):
        return None


def _cgroup_limits(root: Path) -> Iterator[int]:
    """Yield the memory limit of our cgroup and of each above it, as all of them hold.

    A container may see its own group as the top.
    """
    try:
        lines = os.fsdecode((root / "proc/self/cgroup").read_bytes()).splitlines()
    except OSError:
        return
    for line in lines:
        controllers, _, path = line.partition(":")[2].partition(":")
        if not controllers:
            top, name = root / "sys/fs/cgroup", "memory.max"
        elif "memory" in controllers.split(","):
            top, name = root / "sys/fs/cgroup/memory", "memory.limit_in_bytes"
        else:
            continue
        group = PurePosixPath(path.lstrip("/"))
        for folder in (group, *group.parents):
            with contextlib.suppress(OSError, ValueError):  # No limit reads "max".
                yield int((top / folder / name).read_bytes())
