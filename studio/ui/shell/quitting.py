"""Decides when the window may close."""

import asyncio
import sys
import time
from collections.abc import Callable

from PySide6.QtCore import QObject
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from studio.core import Studio
from studio.ui.widgets.basic import STRETCH, button, label, row
from studio.ui.widgets.operations import Operations
from studio.ui.widgets.sheet import Sheet

_LOGOUT_SECONDS = 60  # A logout can be called off, and the desktop does not say so.
_MOST_NAMED = 3


class QuitController(QObject):
    def __init__(
        self,
        window: QWidget,
        studio: Studio,
        operations: Operations,
        save_state: Callable[[], None],
    ) -> None:
        """Listen for a logout. `save_state` saves the drafts and the layout."""
        super().__init__(window)
        self._window, self._studio, self._operations = window, studio, operations
        self._save_state = save_state
        self.decided = asyncio.Event()
        self._asking: asyncio.Task[object] | None = None
        self._logout_until = 0.0
        app = QGuiApplication.instance()
        assert isinstance(app, QGuiApplication)
        app.commitDataRequest.connect(self.on_logout)

    def ask(self) -> None:
        """Quit, but ask first if a turn would be stopped and somebody is there to answer."""
        if not self._studio.chats.working() or time.monotonic() < self._logout_until:
            self.now()
        elif not self.decided.is_set() and (self._asking is None or self._asking.done()):
            self._asking = self._operations.start(self._ask())

    def now(self) -> None:
        """Quit without asking."""
        self.decided.set()

    def on_logout(self) -> None:
        self._logout_until = time.monotonic() + _LOGOUT_SECONDS
        if not self.decided.is_set():
            self._save_state()
        if sys.platform == "win32":  # It ends the process next, and closes no window first.
            self.now()

    async def _ask(self) -> None:
        names = sorted({f"“{chat.game.name}”" for chat in self._studio.chats.working()})
        games = " and ".join(names) if len(names) <= _MOST_NAMED else f"{len(names)} games"
        about = (
            f"The agent is still working on {games or 'a game'}. If you quit, it stops. "
            "What it has finished is kept, and so is what you have typed."
        )
        sheet = Sheet(self._window, "Stop the agent and quit?")
        stay = button("Keep working", sheet.reject, "primary")
        stay.setDefault(True)
        answers = row(STRETCH, button("Stop and quit", sheet.accept), stay)
        words = label(about, "muted", wrap=True)
        sheet.fill(label(sheet.windowTitle(), "heading"), words, 8, answers)
        stay.setFocus()
        if await sheet.ask():
            self.now()
