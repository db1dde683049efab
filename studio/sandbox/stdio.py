"""A run's three standard streams."""

import contextlib
import os
import stat
import threading
from collections.abc import Sequence
from typing import Literal

from .child import Pipes

StreamMode = Literal["pipe", "closed", "inherit"]


def open_streams(
    stream_modes: Sequence[StreamMode], child_ends: contextlib.ExitStack, undo: contextlib.ExitStack
) -> tuple[list[int], Pipes]:
    """Open a run's streams.

    Returns the child's descriptors, which `child_ends` closes, and the host's, which `undo` does.
    """
    theirs: list[int] = []
    ours: list[int | None] = []
    for number, how in enumerate(stream_modes):
        host_end = None
        if how == "pipe":
            child_end, host_end = os.pipe()[:: 1 if number == 0 else -1]
            undo.callback(os.close, host_end)
        else:
            child_end = _inherited(number) if how == "inherit" else os.open(os.devnull, os.O_RDWR)
        child_ends.callback(os.close, child_end)
        theirs.append(child_end)
        ours.append(host_end)
    return theirs, Pipes(*ours)


def _inherited(number: int) -> int:
    """Return a descriptor by which a child shares one of the host's streams.

    A file on stdin is copied through a pipe, as /dev/stdin could open it again for writing.
    """
    mode = os.fstat(number).st_mode
    if number != 0 or not (stat.S_ISREG(mode) or stat.S_ISDIR(mode) or stat.S_ISBLK(mode)):
        return os.dup(number)
    theirs, ours = os.pipe()

    def copy() -> None:
        with contextlib.suppress(OSError), open(ours, "wb") as pipe:
            while data := os.read(0, 1 << 16):
                pipe.write(data)

    threading.Thread(target=copy, daemon=True).start()
    return theirs
