"""The rewinds that a chat offers."""

from PySide6.QtWidgets import QWidget

from studio.base import events
from studio.chat.chat import Chat
from studio.chat.rewinding import point_in_chat
from studio.ui.rewind_dialog import RewindDialog


async def rewind_to_message(window: QWidget, chat: Chat, checkpoint_id: str) -> str:
    """Gives the message's text if it has left the chat, for the creator to try it differently."""
    about = "It goes back to how it was before this message."
    dialog = RewindDialog(window, about, await chat.changed_by_hand(checkpoint_id), offer_chat=True)
    if not await dialog.ask():
        return ""
    history = chat.history()
    start = point_in_chat(history, checkpoint_id) if dialog.with_chat else None
    await chat.rewind(checkpoint_id, keep=dialog.keep, chat_from=start)
    taken = (e for e in history if isinstance(e, events.UserMessage) and start and e.seq > start)
    return next((message.text for message in taken), "")


async def rewind_to_round(window: QWidget, chat: Chat, checkpoint_id: str) -> None:
    about = "It goes back to the round that looked best."
    dialog = RewindDialog(
        window, about, await chat.changed_by_hand(checkpoint_id), offer_chat=False
    )
    if await dialog.ask():
        await chat.rewind(checkpoint_id, keep=dialog.keep)


async def undo_rewind(window: QWidget, chat: Chat, rewound: events.Rewound) -> None:
    """At once, unless something has happened since that the creator may want to keep."""
    keep = await chat.changed_by_hand(rewound.undo)
    with_chat = True
    if keep or chat.history()[-1].seq != rewound.seq:
        about = "It goes back to how it was before that rewind."
        dialog = RewindDialog(window, about, keep, offer_chat=True)
        if not await dialog.ask():
            return
        keep, with_chat = dialog.keep, dialog.with_chat
    await chat.rewind(rewound.undo, keep=keep, chat_from=rewound.seq if with_chat else None)
