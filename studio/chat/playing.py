"""Play-tests a game for a turn, as it is now and as it was at a checkpoint."""

import asyncio
import shutil
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from studio.base.paths import data_folder
from studio.base.playtest import Move, Report
from studio.games.checkpoints import Checkpoints
from studio.games.library import Game
from studio.preview.playtest import playtest
from studio.preview.server import find_page
from studio.sandbox import ProcessSandbox
from studio.sandbox.child import uninterrupted

_KEPT = 50  # Play-tests of one game whose pictures stay on disk, at about 1 MB each.


async def play_now(sandbox: ProcessSandbox, game: Game, moves: Sequence[Move] = ()) -> Report:
    shelf = data_folder("playtests", game.id, "chat")
    for old in sorted(shelf.iterdir())[:-_KEPT]:
        shutil.rmtree(old, ignore_errors=True)
    return await playtest(sandbox, game.folder, shelf / str(time.time_ns()), moves)


async def play_checkpoint(
    checkpoints: Checkpoints, checkpoint_id: str, memory_mib: int
) -> Report | None:
    """In a copy, with a sandbox of its own. None if there was no game then. Keeps no pictures."""
    with tempfile.TemporaryDirectory(prefix="playpen-", ignore_cleanup_errors=True) as folder:
        copy = Path(folder).resolve() / "game"
        await uninterrupted(asyncio.to_thread(checkpoints.copy_to, checkpoint_id, copy))
        if find_page(copy) is None:
            return None
        async with await ProcessSandbox.create(readable_roots=[copy], memory_mib=memory_mib) as box:
            return await playtest(box, copy, copy.with_name("pictures"))
