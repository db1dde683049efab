"""Above the chat: its name, the game's other chats, and what can be done with one."""

import asyncio
import re
import time
from collections.abc import Callable, Coroutine
from functools import partial
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QMenu, QPushButton

from studio.base.config.config_files import write_whole
from studio.base.records import events
from studio.chat.chat import Chat
from studio.core import Studio
from studio.ui.home.game_list import ago
from studio.ui.widgets.basic import (
    STRETCH,
    OneLine,
    button,
    column,
    frame,
    icon_button,
    row,
    set_caption,
    set_tip,
    small_button,
)
from studio.ui.widgets.file_dialogs import choose_new_file
from studio.ui.widgets.operations import Operations
from studio.ui.widgets.text_dialog import TextDialog

_UNNAMED = "Untitled chat"
_NAME_WIDTH, _MENU_NAME_WIDTH = 200, 300
_NOT_IN_A_FILE_NAME = re.compile(r'[\x00-\x1f<>:"/\\|?*]+')


class ChatBar(QFrame):
    switched = Signal(object)

    def __init__(self, studio: Studio, operations: Operations, chat: Chat) -> None:
        super().__init__()
        self._studio, self._chats, self._operations = studio, studio.chats, operations
        self._chat = chat
        self._working: Chat | None = None
        self._deleted: list[tuple[str, str]] = []
        self._task: asyncio.Task[object] | None = None
        self._name = button("", self._list_chats, "quiet", "caret-down")
        self._name.setProperty("strong", True)
        self._name.setLayoutDirection(Qt.LayoutDirection.RightToLeft)
        new = small_button("New chat", partial(self._begin, self._create), "plus")
        self._more = icon_button("More for this chat", self._list_actions, "dots-three-bold")
        self._gone, self._elsewhere = OneLine(kind="small"), OneLine(kind="small")
        undo = small_button("Undo", partial(self._begin, self._restore))
        undo.setAccessibleName("Undo deleting the chat")
        dismiss = icon_button("Dismiss the note", self._forget_deleted, "x")
        show = small_button("Show it", self._go_to_working)
        self._undo = frame("bubble", row(self._gone, STRETCH, undo, dismiss, margins=(10, 2, 6, 2)))
        self._other = frame("bubble", row(self._elsewhere, STRETCH, show, margins=(10, 6, 8, 6)))
        top = row(self._name, STRETCH, new, self._more)
        self.setLayout(column(top, self._undo, self._other, gap=4, margins=(16, 8, 16, 8)))
        self._undo.hide()
        self._other.hide()
        self.show_name()

    def show_name(self) -> None:
        name = self._name_of(self._chat.id)
        set_caption(self._name, self._short(name, _NAME_WIDTH))
        self._name.setAccessibleName("Chats")
        self._name.setAccessibleDescription(name)
        set_tip(self._name, f"{name}. Click for this game’s other chats.")

    def show_working(self, working: Chat | None) -> None:
        """Say so if another chat of the game has a turn under way. `working` is that chat."""
        self._working = working
        self._other.setVisible(working is not None and working is not self._chat)
        asks = working is not None and working.approvals.waiting
        self._elsewhere.setText(
            "Another chat waits for your answer." if asks else "The agent works in another chat."
        )

    def fork(self, message: events.UserMessage, then: Callable[[], object]) -> None:
        async def fork() -> None:
            await self._switch(self._chats.fork(self._chat.id, message.seq))
            then()

        self._begin(fork)

    def _list_chats(self) -> None:
        menu = self._menu()
        for session in self._chats.list(self._chat.game):
            works = self._working is not None and self._working.id == session.id
            note = "Working…" if works else ago(time.time() - session.used)
            name = self._short(session.name or _UNNAMED, _MENU_NAME_WIDTH).replace("&", "&&")
            action = menu.addAction(f"{name}\t{note}", partial(self.choose, session.id))
            action.setCheckable(True)
            action.setChecked(session.id == self._chat.id)
        _drop_down(menu, self._name)

    def _list_actions(self) -> None:
        menu = self._menu()
        for words, work in (
            ("Rename…", self._rename),
            ("Make a copy", self._clone),
            ("Save as a text file…", self._export),
            ("Save as skill…", self._save_as_skill),
        ):
            menu.addAction(words, partial(self._begin, work))
        menu.addSeparator()
        menu.addAction("Delete", partial(self._begin, self._delete))
        _drop_down(menu, self._more)

    def _menu(self) -> QMenu:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        return menu

    def _begin(self, work: Callable[[], Coroutine[Any, Any, None]]) -> None:
        if self._task is None or self._task.done():
            self._task = self._operations.start(work(), self)

    def _go_to_working(self) -> None:
        if self._working:
            self.choose(self._working.id)

    def choose(self, chat_id: str) -> None:
        if chat_id != self._chat.id:
            self._begin(lambda: self._switch(self._chats.find(chat_id)))

    async def _switch(self, chat: Chat) -> None:
        if not self._chat.busy:
            await self._chat.installs.withdraw()
        self._chat = chat
        self.show_name()
        self.switched.emit(chat)

    async def _create(self) -> None:
        if self._chat.history(turns=1) or self._chat.queue.waiting():
            await self._switch(self._chats.create(self._chat.game))

    async def _clone(self) -> None:
        await self._switch(self._chats.clone(self._chat.id))

    async def _rename(self) -> None:
        name, keep = self._name_of(self._chat.id), partial(self._chats.rename, self._chat.id)
        await TextDialog(self.window(), "Name of the chat", name, keep, one_line=True).ask()
        self.show_name()

    async def _export(self) -> None:
        name = _NOT_IN_A_FILE_NAME.sub(" ", self._name_of(self._chat.id))[:60].strip(". ")
        if path := await choose_new_file(self, "Save the chat", f"{name or 'Chat'}.md"):
            await asyncio.to_thread(write_whole, path, self._chats.markdown(self._chat.id).encode())
            self._operations.present(f"The chat is saved as {path}.")

    async def _save_as_skill(self) -> None:
        from studio.ui.chat.save_skill_dialog import save_as_skill

        await save_as_skill(self.window(), self._operations, self._studio, self._chat)

    async def _delete(self) -> None:
        chat, name = self._chat, self._name_of(self._chat.id)
        await self._chats.delete(chat.id)
        self._deleted.append((chat.id, name))
        self._show_deleted()
        await self._switch(self._chats.latest(chat.game))

    async def _restore(self) -> None:
        self._chats.restore(chat_id := self._deleted[-1][0])
        self._deleted.pop()
        self._show_deleted()
        await self._switch(self._chats.find(chat_id))

    def _forget_deleted(self) -> None:
        self._deleted.clear()
        self._show_deleted()

    def _show_deleted(self) -> None:
        self._undo.setVisible(bool(self._deleted))
        if self._deleted:
            self._gone.setText(f"Deleted “{self._deleted[-1][1]}”")

    def _name_of(self, chat_id: str) -> str:
        return self._chats.session(chat_id).name or _UNNAMED

    def _short(self, name: str, width: int) -> str:
        line = " ".join(name.split())
        self._name.ensurePolished()
        return self._name.fontMetrics().elidedText(line, Qt.TextElideMode.ElideRight, width)


def _drop_down(menu: QMenu, under: QPushButton) -> None:
    menu.popup(under.mapToGlobal(under.rect().bottomLeft()))
