"""Reads the file in which a run's Xvfb keeps its screen.

The game can shorten, replace or link that file at any moment. So it is opened once, only if it is
a plain file, and is read and never mapped. Its header is ignored: the pixels are its last bytes.
Only Linux has such a screen.
"""

import contextlib
import os
import stat
from collections.abc import Iterator
from pathlib import Path

from studio.base.temp_files import temporary_directory
from studio.sandbox.host.locations import copies_folder, make_private_folder

BYTES_A_PIXEL = 4


class Framebuffer:
    def __init__(self, folder: Path, width: int, height: int) -> None:
        self.folder, self.width, self.height = folder, width, height
        self._descriptor: int | None = None
        self._start = 0

    def rows(self, top: int, count: int) -> bytes | None:
        """Return whole rows of blue, green, red and a spare byte, or None if they are not there."""
        row = self.width * BYTES_A_PIXEL
        with contextlib.suppress(OSError):
            if self._descriptor is None:
                self._open(row * self.height)
            if self._descriptor is not None:
                pixels = os.pread(self._descriptor, count * row, self._start + top * row)
                return pixels if len(pixels) == count * row else None
        return None

    def close(self) -> None:
        descriptor, self._descriptor = self._descriptor, None
        if descriptor is not None:
            os.close(descriptor)

    def _open(self, size: int) -> None:
        file = self.folder / "Xvfb_screen0"
        self._descriptor = os.open(file, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        status = os.fstat(self._descriptor)
        self._start = status.st_size - size
        if not stat.S_ISREG(status.st_mode) or self._start < 0:
            self.close()


@contextlib.contextmanager
def new_framebuffer(width: int, height: int) -> Iterator[Framebuffer]:
    """Yield a screen whose `folder` only the run that is given it can reach."""
    with (
        temporary_directory("screen-", Path(make_private_folder(copies_folder()))) as folder,
        contextlib.closing(Framebuffer(folder, width, height)) as screen,
    ):
        yield screen
