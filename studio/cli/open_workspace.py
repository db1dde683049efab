"""Opens a game for a command that needs its sandbox, and no chat."""

import contextlib
from collections.abc import AsyncIterator
from pathlib import Path

from studio.games.library import Library
from studio.games.library.recovery import recover
from studio.workspace.workspace import Workspace


@contextlib.asynccontextmanager
async def workspace_at(folder: Path) -> AsyncIterator[Workspace]:
    with contextlib.closing(Library()) as library:
        recover(library)
        workspace = Workspace(library.open(folder), library)
        try:
            yield workspace
        finally:
            await workspace.close()
