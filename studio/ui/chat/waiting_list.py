"""The messages that wait for the agent, above the message box."""

from functools import partial

from PySide6.QtWidgets import QLayout

from studio.chat.chat import Chat
from studio.chat.queue import QueuedMessage
from studio.ui.widgets.basic import OneLine, icon_button, label, row, set_tip, small_button
from studio.ui.widgets.confirm import confirm
from studio.ui.widgets.operations import Operations
from studio.ui.widgets.row_tray import RowTray
from studio.ui.widgets.text_dialog import TextDialog
from studio.workspace.selection_text import places_in, without_places

_CHARACTERS_SHOWN = 300


class WaitingList(RowTray):
    def __init__(self, operations: Operations) -> None:
        super().__init__("Waiting messages", row_height=28, most=3)
        self._operations = operations

    def show_chat(self, chat: Chat) -> None:
        soonest = sorted(chat.queue.waiting(), key=lambda each: not (each.steers and chat.busy))
        live = {each.id for each in chat.queue.live()}
        self.set_rows([self._row(chat, each, is_live=each.id in live) for each in soonest])

    def _row(self, chat: Chat, waiting: QueuedMessage, *, is_live: bool) -> QLayout:
        start = self._operations.start
        text = without_places(waiting.text)[:_CHARACTERS_SHOWN] or "Attachments"
        words = OneLine(text)
        set_tip(words, text)
        now = small_button("Send now", lambda: start(chat.queue.send_now(waiting.id)))
        when = "Next step" if waiting.steers and chat.busy else "Queued"
        line = row(
            label(when if is_live else "On hold", "small"),
            words,
            now,
            icon_button("Edit message", partial(self._edit, chat, waiting), "pencil-simple"),
            icon_button("Remove message", lambda: start(self._remove(chat, waiting), self), "x"),
            gap=6,
            margins=(4, 0, 4, 0),
        )
        line.setStretch(1, 1)
        return line

    async def _remove(self, chat: Chat, waiting: QueuedMessage) -> None:
        """Ask, and remove the message. One that has been sent meanwhile is left to run."""
        about = without_places(waiting.text)[:_CHARACTERS_SHOWN] or "Its attachments go with it."
        if await confirm(self.window(), "Remove this message?", about, "Remove it"):
            chat.queue.remove(waiting.id)

    def _edit(self, chat: Chat, waiting: QueuedMessage) -> None:
        def keep(typed: str) -> None:
            places = (place.in_words(number) for number, place in places_in(waiting.text).items())
            chat.queue.edit(waiting.id, "\n\n".join([typed, *places]).strip())

        dialog = TextDialog(self.window(), "Waiting message", without_places(waiting.text), keep)
        self._operations.start(dialog.ask(), self)
