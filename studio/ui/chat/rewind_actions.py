"""The rewinds that the window offers."""

import asyncio

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from studio.base.errors import StudioError
from studio.base.records import events
from studio.chat.chat import Chat
from studio.games.checkpoints import UnsureVersion
from studio.ui.chat.rewind_dialog import RewindDialog, rows_for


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
    window.setCursor(Qt.CursorShape.BusyCursor)  # In a very large game this takes a second or two.
    try:
        forecast = await chat.forecast_rewind(checkpoint_id)
        rows = await asyncio.to_thread(rows_for, forecast.by_hand)
    finally:
        window.unsetCursor()
    dialog = RewindDialog(window, about, forecast, rows, offer_chat=offer_chat)
    if not await dialog.ask():
        return None
    return await _rewind(
        chat, checkpoint_id, dialog.keep, dialog.delete, dialog.versions, dialog.with_chat
    )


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
