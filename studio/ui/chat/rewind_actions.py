"""The rewinds that the window offers."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from studio.base.errors import StudioError
from studio.base.records import events
from studio.chat.chat import Chat
from studio.games.checkpoints import RewindForecast, UnsureVersion
from studio.games.checkpoints.wording import some_paths
from studio.games.library import Game
from studio.runtimes.detect import checkpoints_of
from studio.safety.access_summary import display_path
from studio.ui.chat.rewind_dialog import RewindDialog, rows_for
from studio.workspace.outside.places import changes_in, stored_places


class Kept(NamedTuple):
    """What the creator chose in the Rewind dialog."""

    paths: list[str]
    delete: list[str]
    versions: list[UnsureVersion]
    with_chat: bool


async def rewind_to_message(
    window: QWidget, chat: Chat, checkpoint_id: str
) -> events.UserMessage | None:
    """Ask, then rewind to just before a message.

    Return the message if it has left the chat, so that the creator can try it differently.
    """
    history = await chat.whole_history()
    about = "It goes back to how it was before this message."
    rewound = await _ask_and_rewind(window, chat, checkpoint_id, about, offer_chat=True)
    start = rewound and rewound.chat_from
    taken = (e for e in history if isinstance(e, events.UserMessage) and start and e.seq > start)
    return next(taken, None)


async def rewind_to_round(window: QWidget, chat: Chat, checkpoint_id: str) -> None:
    await _ask_and_rewind(window, chat, checkpoint_id, "It goes back to how that round left it.")


async def rewind_to_checkpoint(window: QWidget, chat: Chat, checkpoint_id: str) -> bool:
    about = "It goes back to that checkpoint."
    return await _ask_and_rewind(window, chat, checkpoint_id, about) is not None


async def undo_rewind(window: QWidget, chat: Chat, rewound: events.Rewound) -> None:
    """Undo a rewind.

    Ask first if something has happened since that the creator may want to keep.
    """
    if await chat.changed_by_hand(rewound.undo) or chat.history(turns=1)[-1].seq != rewound.seq:
        about = "It goes back to how it was before that rewind."
        await _ask_and_rewind(window, chat, rewound.undo, about, offer_chat=True)
    else:
        await _rewind(chat, rewound.undo, [], [], [], True)


async def _ask_and_rewind(
    window: QWidget, chat: Chat, checkpoint_id: str, about: str, *, offer_chat: bool = False
) -> events.Rewound | None:
    if outside := await asyncio.to_thread(_changed_outside, chat.game, checkpoint_id):
        about += f" What the agent changed in {outside} is rewound from Changes, not here."
    forecast = partial(chat.forecast_rewind, checkpoint_id)
    kept = await ask_what_to_keep(
        window, forecast, "Rewind the game?", about, offer_chat=offer_chat
    )
    return kept and await _rewind(chat, checkpoint_id, *kept)


async def ask_what_to_keep(
    window: QWidget,
    forecast: Callable[[], Awaitable[RewindForecast]],
    heading: str,
    about: str,
    *,
    offer_chat: bool = False,
) -> Kept | None:
    """Show the Rewind dialog. What the creator saves while it is open is kept."""
    now = await _forecast(window, forecast)
    while True:
        shown, rows = now, await asyncio.to_thread(rows_for, now.by_hand)
        dialog = RewindDialog(window, about, shown, rows, offer_chat=offer_chat, heading=heading)
        if not await dialog.ask():
            return None
        # The dialog is deleted at the next wait.
        keep, delete, versions = dialog.keep, dialog.delete, dialog.versions
        with_chat = dialog.with_chat
        now = await _forecast(window, forecast)
        if _unsure(now) <= _unsure(shown):  # Or a command has run meanwhile.
            break
    saved = _saved_between(shown, now)
    versions = [each for each in versions if each.path not in saved]
    return Kept(sorted({*keep, *saved}), delete, versions, with_chat)


def _changed_outside(game: Game, checkpoint_id: str) -> str:
    """Name the places outside the game that the agent has changed since a checkpoint. It blocks."""
    names: set[str] = set()
    with contextlib.suppress(StudioError):  # Their trouble must not stop the game's rewind.
        if changes := changes_in(stored_places(game)):
            since = checkpoints_of(game).find(checkpoint_id).created
            later = (each for each in changes if each.created >= since and not each.is_rewind)
            names = {display_path(each.place.path) for each in later}
    return some_paths(sorted(names))


async def _forecast(
    window: QWidget, forecast: Callable[[], Awaitable[RewindForecast]]
) -> RewindForecast:
    window.setCursor(Qt.CursorShape.BusyCursor)  # In a very large game this takes a second or two.
    try:
        return await forecast()
    finally:
        window.unsetCursor()


def _unsure(forecast: RewindForecast) -> set[object]:
    return {(each.path, each.entry) for each in forecast.unsure}


def _saved_between(earlier: RewindForecast, later: RewindForecast) -> set[str]:
    """Find the creator's changes that are new in the later forecast, or that they made again."""
    listed = set(earlier.by_hand)
    return {
        path
        for path in later.by_hand
        if path not in listed or earlier.edits.get(path) != later.edits.get(path)
    }


async def _rewind(
    chat: Chat,
    checkpoint_id: str,
    keep: list[str],
    delete: list[str],
    versions: list[UnsureVersion],
    with_chat: bool,
) -> events.Rewound:
    """Rewind. If some paths could not be restored, the rewind's card says so, and no error does."""
    try:
        return await chat.rewind(
            checkpoint_id, keep=keep, delete=delete, versions=versions, with_chat=with_chat
        )
    except StudioError as error:
        last = chat.history(turns=1)[-1:] if error.code == "rewind_incomplete" else ()
        if last and isinstance(last[0], events.Rewound) and last[0].checkpoint == checkpoint_id:
            return last[0]
        raise
