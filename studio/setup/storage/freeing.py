"""Deletes what the creator has picked.

Invariant: a game's turn lock is held while anything that its turn could use is deleted, so no turn
of any process is at work on it then.
"""

import asyncio
import contextlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from studio.base.errors import StudioError
from studio.base.paths import REWIND_JOURNAL
from studio.chat.store.chat_store import ChatStore
from studio.chat.store.sessions import remove_folder
from studio.games.checkpoints.storage import store_folder
from studio.games.library import Game
from studio.sandbox import SandboxError
from studio.sandbox.host.cancellation import uninterrupted
from studio.sandbox.host.recovery import discard
from studio.setup.storage.measuring import Kind, StorageItem
from studio.workspace.turn_lock import TurnLock

_LOCKS_OWN = ("lock", "format.json")  # Whoever waits for a checkpoint store holds these open.


async def free(
    kind: Kind, parts: Sequence[StorageItem], games: Sequence[Game], in_use: Callable[[Game], bool]
) -> list[str]:
    """Delete the items, and return a reason for each that stays.

    `in_use` says whether a game is open or installing.
    """
    reasons = []
    for part in parts:
        try:
            if part.game and kind in ("saves", "caches") and in_use(part.game):
                raise StudioError(f"“{part.game.name}” is open. Go back to your games first.")
            is_shared = kind in ("chats", "programs") or (kind == "caches" and not part.game)
            with _no_turn(games if is_shared else [part.game] if part.game else []):
                await uninterrupted(_delete(kind, part))
        except (StudioError, SandboxError) as error:
            reasons.append(str(error))
        except OSError as error:
            reasons.append(f"{part.name} could not be deleted: {error.strerror}.")
    return list(dict.fromkeys(reasons))


@contextlib.contextmanager
def _no_turn(games: Sequence[Game]) -> Iterator[None]:
    """Hold the turn locks of these games, or raise StudioError if one is taken."""
    with contextlib.ExitStack() as locks:
        for game in games:
            if (lock := TurnLock.take(game.id)) is None:
                raise StudioError(f"The agent is working on “{game.name}”. Try again afterwards.")
            locks.callback(lock.release)
        yield


async def _delete(kind: Kind, part: StorageItem) -> None:
    if kind == "programs":
        from studio.engines.external.installer import remove_agent

        await remove_agent(part.key)
    elif kind == "quarantine":
        await asyncio.to_thread(discard, part.key)
    elif kind == "chats":
        await asyncio.to_thread(_erase_deleted_chats)
    elif kind == "checkpoints":
        await asyncio.to_thread(_forget_checkpoints, part)
    else:
        await asyncio.to_thread(_empty, part.path)


def _erase_deleted_chats() -> None:
    with contextlib.closing(ChatStore()) as store:
        store.sessions.forget_long_deleted(0)
        store.database.query("VACUUM")
        store.database.query("PRAGMA wal_checkpoint(TRUNCATE)")


def _forget_checkpoints(part: StorageItem) -> None:
    """Delete a game's checkpoints.

    The contents go last, so a deletion that is cut short leaves nothing that names them.
    """
    with store_folder.locked(part.path):
        if part.game and (part.path / REWIND_JOURNAL).exists():
            raise StudioError(f"A rewind of “{part.name}” is unfinished. Open that game first.")
        _empty(part.path, (*_LOCKS_OWN, "objects"))
        _empty(part.path, _LOCKS_OWN)


def _empty(folder: Path, but: Sequence[str] = ()) -> None:
    """Delete what is in a folder. The folder stays, as an idle sandbox may have it mounted."""
    for path in [each for each in folder.iterdir() if each.name not in but]:
        if path.is_dir() and not path.is_symlink():
            remove_folder(path)
        else:
            path.unlink(missing_ok=True)
        if path.exists():
            raise StudioError(f"Some of {folder} could not be deleted.")
