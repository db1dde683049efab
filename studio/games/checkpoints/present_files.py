"""Looks at one path of the game as it is now, without a scan."""

import contextlib
import hashlib
import os
import stat
import sys
from pathlib import Path

from studio.files.folder import entered
from studio.games.checkpoints.storage.room import SMALL_BYTES
from studio.games.checkpoints.storage.stat_cache import stamp_of

DYING_SECONDS = 0.5  # From a killed studio's last sign of life until its commands have gone.


def status_of(game: Path, path: str) -> os.stat_result | None:
    above, _, name = path.rpartition("/")
    with contextlib.suppress(OSError), entered(game, above) as folder:
        return folder.status(name)
    return None


def changed_at(status: os.stat_result | None, is_new: bool) -> float:
    """Tell when a path changed. A deletion has no time, and so counts as the agent's.

    A file that is moved in keeps its old modification time, and so does one that is synced.
    """
    if status is None:
        return 0
    times = (status.st_mtime, status.st_ctime)
    if sys.platform == "win32":  # There `st_ctime` is the time of creation.
        return max(times)
    return status.st_ctime if is_new else min(times)


def fingerprint(game: Path, path: str) -> str:
    """Sum up what is at a path: a small file by its content, and a large one by its stamp."""
    if (status := status_of(game, path)) is None:
        return ""
    if stat.S_ISDIR(status.st_mode):
        return str(status.st_mode)
    if stat.S_ISREG(status.st_mode) and status.st_size <= SMALL_BYTES:
        above, _, name = path.rpartition("/")
        with contextlib.suppress(OSError), entered(game, above) as top, top.open_file(name) as file:
            return f"{status.st_mode} {hashlib.sha256(file.read(SMALL_BYTES + 1)).hexdigest()}"
    return str(stamp_of(status))
