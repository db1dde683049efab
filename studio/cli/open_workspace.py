"""Opens a game for a command that needs its sandbox, and no chat."""

import contextlib
from collections.abc import AsyncIterator
from pathlib import Path

from studio.games.library import Library
from studio.games.library.recovery import recover
from studio.workspace.workspace import Workshop


@contextlib.asynccontextmanager
async def workshop_at(folder: Path) -> AsyncIterator[Workshop]:
    with contextlib.closing(Library()) as library:
        recover(library)
        workshop = Workshop(library.open(folder), library)
        try:
            yield workshop
        finally:
            await workshop.close()
