"""Puts a whole file into the game at the creator's wish, also while the agent works."""

import asyncio
import threading

from studio.base.errors import StudioError
from studio.games.access.restrictions import Restrictions
from studio.games.library import Game
from studio.runtimes.detect import checkpoints_of
from studio.sandbox.host.cancellation import uninterrupted
from studio.workspace.assets import import_write
from studio.workspace.assets.import_scan import IncomingFile
from studio.workspace.assets.names import printable
from studio.workspace.workspace import Workspace


async def put_file(
    workspace: Workspace, label: str, path: str, data: bytes, mode: int = 0o644
) -> None:
    """Write a file as the creator's own change, between two checkpoints. Raises StudioError.

    `label` names the second.
    """
    file, restrictions = IncomingFile.of(path, data), workspace.access.restrictions()
    put = asyncio.to_thread(_put, workspace.game, restrictions, label, file._replace(mode=mode))
    await uninterrupted(put)


def _put(game: Game, restrictions: Restrictions, label: str, file: IncomingFile) -> None:
    def write() -> bool:
        import_write.write_files(game.folder, [target], threading.Event())
        return True

    import_write.check_allowed(game.folder, restrictions, [file.path])
    [target] = import_write.find_targets(game.folder, "", [file])
    if target.path.casefold() != file.path.casefold():
        raise StudioError(
            f"{printable(file.path)} is now a folder, a link or a very large file, so it stays.",
            "Rename it or remove it, and try again.",
            code="not_saved",
        )
    if target.holds != "the same":
        checkpoints_of(game).save_edit(label, target.path, write)
