"""Private temporary folders that a sandboxed run can be given.

They cannot lie in the studio's own folders, which no run can see.
"""

import asyncio
import contextlib
import stat
import sys
from collections.abc import AsyncIterator, Iterator
from pathlib import Path

from studio.base.errors import StudioError
from studio.base.temp_files import sweep, temporary_directory
from studio.files.folder import Folder
from studio.sandbox.host.cancellation import uninterrupted

PREFIX = "playpen-copy-"


@contextlib.asynccontextmanager
async def temporary_folder() -> AsyncIterator[Path]:
    """Make an empty folder, and remove it however the block ends."""
    cleanup = contextlib.ExitStack()
    try:
        with room_explained():
            folder = await uninterrupted(asyncio.to_thread(_make, cleanup))
        yield folder
    finally:
        await uninterrupted(asyncio.to_thread(cleanup.close))


@contextlib.contextmanager
def room_explained() -> Iterator[None]:
    """Turn an OSError from making a temporary copy into a StudioError."""
    try:
        yield
    except OSError as error:
        raise StudioError(
            f"A temporary copy of the game could not be made: "
            f"{getattr(error, 'strerror', None) or error}.",
            "Check that the disk with your temporary folder has room, and try again.",
            code="no_copy",
        ) from error


def _make(cleanup: contextlib.ExitStack) -> Path:
    sweep()  # A dead studio's copy may hold the room that this one needs.
    folder = cleanup.enter_context(temporary_directory(PREFIX))
    if sys.platform != "linux":
        cleanup.callback(remove_by_names, folder)
    return folder


def remove_by_names(holder: Path) -> None:
    """Delete as much of a folder as possible, read-only things too, following no link."""
    with contextlib.suppress(OSError, RecursionError), Folder.open(holder.parent) as above:
        _remove_folder(above, holder.name)


def _remove_folder(above: Folder, name: str) -> None:
    with above.enter(name) as folder:
        folder.unlock(stat.S_IRWXU)
        for inner, status in zip(*folder.names_and_statuses(), strict=True):
            with contextlib.suppress(OSError):
                if stat.S_ISDIR(status.st_mode):
                    _remove_folder(folder, inner)
                else:
                    folder.remove(inner)
    above.remove_if_empty(name)
