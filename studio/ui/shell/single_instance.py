"""One window for each user and STUDIO_HOME. A later start leaves a request for it, and ends.

Invariants:
- The lock ends with its holder, however that ends, so nothing stale stands in the way.
- Requests are files in the studio's data, which no other user and no sandboxed process can reach.
  There is no socket, and so no name that another could take and no limit on a path's length.
- A request is small, is taken once, and can only raise the window and name a folder.
"""

import contextlib
import os
import stat
import time
from collections.abc import Iterator
from pathlib import Path

from studio.base.errors import StudioError
from studio.base.paths import data_folder
from studio.workspace.turn_lock import TurnLock

MAX_BYTES = 32 * 1024  # More than any system's longest usual path.
_TIMEOUT_SECONDS = 30  # The first may still be starting, or be stopping a turn as it quits.
_LOOK_SECONDS = 0.02
_ENDING = ".open"


def requests_folder() -> Path:
    """Return the private folder in which later starts leave their requests."""
    folder = data_folder("requests", "1")
    folder.chmod(0o700)  # This also fails for a folder that is somebody else's.
    return folder


def claim(folder: Path | None) -> TurnLock | None:
    """Take the lock on the window, or pass `folder` to the open window and return None."""
    if lock := TurnLock.take("window"):
        return lock
    request = requests_folder() / f"{time.time_ns()}-{os.getpid()}{_ENDING}"
    deadline = time.monotonic() + _TIMEOUT_SECONDS
    try:
        draft = request.with_suffix(".part")
        draft.write_bytes(bytes(folder) if folder else b"")
        draft.replace(request)
        while request.exists():
            if lock := TurnLock.take("window"):
                return lock
            if time.monotonic() > deadline:
                raise StudioError(
                    "Playpen Studio is already open, but does not answer.",
                    "Close it, and start it again.",
                    code="not_answering",
                )
            time.sleep(_LOOK_SECONDS)
        return None
    finally:
        request.unlink(missing_ok=True)


def take_requests(requests: Path) -> Iterator[Path | None]:
    """Take each request, oldest first, and yield its folder. Delete anything else there."""
    for path in sorted(requests.glob(f"*{_ENDING}")):
        data = None
        with contextlib.suppress(OSError):
            status = path.lstat()
            is_fresh = time.time() - status.st_mtime < 2 * _TIMEOUT_SECONDS
            if stat.S_ISREG(status.st_mode) and status.st_size <= MAX_BYTES and is_fresh:
                data = path.read_bytes()
            path.unlink()
        if data == b"":
            yield None
        elif data and b"\0" not in data:
            with contextlib.suppress(UnicodeError):
                if (folder := Path(os.fsdecode(data))).is_absolute():
                    yield folder
