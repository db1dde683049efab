"""Opens a game for a command that needs its sandbox, and no chat."""

import contextlib
from collections.abc import AsyncIterator
from pathlib import Path

from studio.games.access.game_access import GameAccess
from studio.games.access.restrictions import Restrictions
from studio.games.library import Library
from studio.workspace.recovery import recover
from studio.workspace.workspace import Workspace


@contextlib.asynccontextmanager
async def workspace_at(folder: Path) -> AsyncIterator[Workspace]:
    with contextlib.closing(Library()) as library:
        recover(library)
        game = library.open(folder)
        # With no chat there is no profile, and no secret has been granted that needs a mask.
        access = GameAccess(
            game, library.permits(game), mask=str, profile_restrictions=Restrictions
        )
        workspace = Workspace(access, library)
        try:
            yield workspace
        finally:
            await workspace.close()
