"""Takes a game's files, and perhaps its chat, back to a checkpoint."""

import asyncio
import contextlib
from collections.abc import Callable, Collection, Sequence

import msgspec

from studio.base.config.config_files import write_whole
from studio.base.errors import StudioError
from studio.base.records import events
from studio.base.text import whole_text
from studio.chat.store.chat_store import ChatStore
from studio.games.checkpoints import Checkpoints, UnsureVersion
from studio.games.checkpoints.storage.log import RewindRecord
from studio.games.library import Game
from studio.runtimes.detect import checkpoints_of
from studio.sandbox import SandboxError
from studio.workspace.live_game import LiveGame
from studio.workspace.recovery import rewind_note
from studio.workspace.turn_lock import TurnLock


class _Note(msgspec.Struct):
    session: str
    event: events.Rewound
    """All but its outcome, which the checkpoints know."""
    rewinds_before: int


def plan_rewind(
    history: Sequence[events.Event], target: str, keep: Collection[str], *, with_chat: bool
) -> events.Rewound:
    """Make a rewind's event, all but its outcome."""
    chat_from = point_in_chat(history, target) if with_chat else None
    earlier = (event for event in history if isinstance(event, events.Rewound))
    undoes = any(event.undo == target and not event.undoes for event in earlier)
    return events.Rewound(target, "", tuple(map(whole_text, keep)), chat_from, undoes)


async def apply_rewind(
    game: Game,
    live: LiveGame,
    session: str,
    planned: events.Rewound,
    record: Callable[[events.Event], None],
    *,
    keep: Collection[str],
    delete: Collection[str],
    versions: Sequence[UnsureVersion],
) -> events.Rewound:
    """Stop the game, restore its files, and record the rewind.

    The caller holds the game's lock. The keywords are as `Checkpoints.rewind` takes them.
    """
    async with live.suspended():
        await asyncio.to_thread(_write_note, game, session, planned)
        rewound, incomplete = await _restore_files(game, planned, keep, delete, versions)
    record(rewound)
    _delete_note(game)
    if incomplete:
        raise incomplete
    return rewound


def _write_note(game: Game, session: str, event: events.Rewound) -> None:
    """Note a rewind before any file changes, so that a kill cannot part the chat from the game.

    This blocks.
    """
    note = _Note(session, event, len(checkpoints_of(game).rewinds_to(event.checkpoint)))
    write_whole(rewind_note(game.id), msgspec.json.encode(note))


def _delete_note(game: Game) -> None:
    with contextlib.suppress(OSError):
        rewind_note(game.id).unlink()


def finish_rewind(store: ChatStore, game: Game) -> None:
    """Finish a rewind that was cut off: first its files, and then its chat.

    The caller holds the game's lock.
    """
    try:
        note = msgspec.json.decode(rewind_note(game.id).read_bytes(), type=_Note)
    except (OSError, msgspec.DecodeError):
        return
    game.check_there()
    checkpoints = checkpoints_of(game)
    for done in checkpoints.rewinds_to(note.event.checkpoint)[note.rewinds_before :][:1]:
        is_recorded = getattr(store.last(note.session, "rewound"), "undo", None) == done.undo
        if not is_recorded and any(
            each.id == note.session for each in store.sessions.of_game(game.id)
        ):
            store.append(note.session, "", _completed(note.event, checkpoints, done))
    _delete_note(game)


def finish_rewind_if_idle(store: ChatStore, game: Game) -> None:
    """Finish a cut-off rewind unless the game is locked.

    What fails here is tried again before the game's next turn or rewind.
    """
    with contextlib.suppress(StudioError):
        if lock := TurnLock.take(game.id):
            try:
                finish_rewind(store, game)
            finally:
                lock.release()


def _completed(
    planned: events.Rewound, checkpoints: Checkpoints, done: RewindRecord
) -> events.Rewound:
    """Add to a rewind's event what only its outcome tells. This blocks."""
    unsaved = checkpoints.find(done.undo).left_out
    left_out = tuple(path for path in unsaved if path not in (*done.missed, *planned.kept))
    return msgspec.structs.replace(planned, undo=done.undo, missed=done.missed, left_out=left_out)


async def _restore_files(
    game: Game,
    planned: events.Rewound,
    keep: Collection[str],
    delete: Collection[str],
    versions: Sequence[UnsureVersion],
) -> tuple[events.Rewound, StudioError | None]:
    """Stop whatever runs in the game, and rewind.

    Returns the rewind's event, and an error if some paths could not be restored.
    """

    def restore() -> tuple[events.Rewound, StudioError | None]:
        from studio.sandbox.host.recovery import stop_runs

        stop_runs(str(game.folder))
        checkpoints, incomplete = checkpoints_of(game), None
        try:
            checkpoints.rewind(planned.checkpoint, keep=keep, delete=delete, versions=versions)
        except StudioError as error:
            if error.code != "rewind_incomplete":
                raise
            incomplete = error
        done = checkpoints.rewinds_to(planned.checkpoint)[-1]
        return _completed(planned, checkpoints, done), incomplete

    try:
        return await asyncio.to_thread(restore)
    except SandboxError as error:
        raise StudioError(str(error), code="busy") from None


def point_in_chat(history: Sequence[events.Event], checkpoint_id: str) -> int:
    """Find the first event that must stop counting, for the chat to be as at a checkpoint."""
    for event in history:
        if isinstance(event, events.Rewound) and event.undo == checkpoint_id:
            return event.seq
        if isinstance(event, events.Checkpointed) and event.id == checkpoint_id:
            turn = [each.seq for each in history if each.turn == event.turn]
            return turn[0] if event.moment == "before" else turn[-1] + 1
    raise StudioError(
        f"Checkpoint {checkpoint_id} is not a point in the game’s latest chat.",
        "Rewind the files alone.",
        code="not_in_chat",
    )
