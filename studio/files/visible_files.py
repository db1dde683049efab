"""Opens the files of a game that a page or a model may ask for, under the `VISIBLE` policy.

Invariants:

- What is opened is a regular file in the folder. Links are followed only while they stay inside.
- No name on the way starts with a dot, whether the request or a link supplied it.
- Nothing here waits on a FIFO or a device.

Every refusal is an OSError, so a caller cannot tell a hidden file from a missing one.

On Windows a link that WSL made for itself is not followed, and a name that ordinary programs cannot
use is not served.
"""

import errno
import io
import os
import stat
from collections.abc import Sequence
from pathlib import Path

from studio.files.folder import HOLDS_FOLDERS
from studio.files.lookup import VISIBLE, LookupPolicy, check_visible, folder_at, located, refusal

# Windows resolves the path itself, as only it knows which hidden name a short one stands for.
WALKS_BY_DESCRIPTOR = HOLDS_FOLDERS


def open_file(root: Path, names: Sequence[str]) -> io.FileIO:
    """Open `root/names` for reading. `root` must already be resolved.

    Raises IsADirectoryError for a folder inside the game, and another OSError for all else.
    """
    with located(root, _path(names), _policy()) as (folder, name):
        status = folder.status(name) if name else None
        if not name or (status and stat.S_ISDIR(status.st_mode)):
            raise IsADirectoryError(errno.EISDIR, "This is a folder")
        if status is None:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT))
        if not stat.S_ISREG(status.st_mode):  # Even opening a device can set it off.
            raise refusal("This is neither a file nor a folder")
        return io.FileIO(folder.open_descriptor(name))


def is_file(root: Path, names: Sequence[str]) -> bool:
    """Tell whether `open_file` would open it."""
    try:
        open_file(root, names).close()
    except (OSError, UnicodeError):
        return False
    return True


def is_spelt_exactly(root: Path, names: Sequence[str]) -> bool:
    """Tell whether each name is in its folder letter for letter, which some disks do not ask."""
    try:
        return all(name in names_in(root, names[:depth]) for depth, name in enumerate(names))
    except OSError:
        return False


def names_in(root: Path, names: Sequence[str]) -> list[str]:
    """List the folder `root/names`. Raises OSError."""
    with folder_at(root, _path(names), _policy()) as folder:
        return folder.names()


def _path(names: Sequence[str]) -> str:
    check_visible(names)
    return "/".join(names)


def _policy() -> LookupPolicy:
    return VISIBLE if WALKS_BY_DESCRIPTOR else VISIBLE._replace(links="ending inside")
