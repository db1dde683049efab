"""Tells the creator about a turn that they are not watching.

A notification holds the game's name and fixed words: nothing from a model, and nothing that should
not appear on a locked screen.
"""

import contextlib
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QApplication, QWidget

from studio.base.config.settings import load_settings
from studio.base.errors import StudioError
from studio.base.records import events
from studio.chat.activity import Activity
from studio.core import Studio
from studio.games.library import Game
from studio.ui.widgets.operations import Operations

if TYPE_CHECKING:
    from studio.chat.chat import Chat
    from studio.ui.shell.notifications import Notifications

LONG_SECONDS = 15  # Hardly anybody has turned to something else before that.


def notifications_are_on() -> bool:
    with contextlib.suppress(StudioError):
        return load_settings().notifications
    return True


class TurnNotifier(QObject):
    clicked = Signal(str)
    """Gives the id of the chat that a notification was about."""
    changed = Signal()
    """Some game's turn has started or ended, or waits or goes on."""

    def __init__(
        self,
        window: QWidget,
        studio: Studio,
        operations: Operations,
        on_show: Callable[[], Game | None],
    ) -> None:
        super().__init__(window)
        self._window, self._operations, self._on_show = window, operations, on_show
        self._started: dict[str, float] = {}
        self._notifications: Notifications | None = None
        self._unsubscribe = studio.chats.subscribe(self._on_event)

    async def release(self) -> None:
        self._unsubscribe()
        if self._notifications:
            await self._notifications.close()

    def _on_event(self, chat: "Chat", event: events.Event | Activity) -> None:
        match event:
            case events.TurnStarted():
                self._started[chat.id] = event.time
            case events.ApprovalRequested() if chat.busy:
                self._notify(chat, "The agent needs your answer.")
            case events.ApprovalAnswered():
                pass
            case events.TurnFinished():
                seconds = event.time - self._started.pop(chat.id, float("inf"))
                goes_on = chat.queue.is_live  # The last turn of the queue tells.
                if event.status == "failed" and seconds >= 0:
                    self._notify(chat, "The agent could not finish.")
                elif event.status == "completed" and seconds >= LONG_SECONDS and not goes_on:
                    from studio.ui.chat.cards.playtest_text import (
                        ending_of,  # Home has no need of it.
                    )

                    self._notify(chat, ending_of(event))
            case _:
                return
        self.changed.emit()

    def _notify(self, chat: "Chat", words: str) -> None:
        shown = self._on_show()
        is_watched = shown and shown.id == chat.game.id and _is_in_front()
        if not is_watched and notifications_are_on():
            self._operations.start(self._send(chat, words))

    async def _send(self, chat: "Chat", words: str) -> None:
        if self._notifications is None:
            from studio.ui.shell.notifications import BusNotifications, TrayNotifications

            clicked = self.clicked.emit
            self._notifications = (
                BusNotifications(clicked)
                if sys.platform == "linux"
                else TrayNotifications(self._window, clicked)
            )
        if not await self._notifications.show(chat.id, chat.game.name, words):
            QApplication.alert(self._window)
            # An alert does nothing for a window that is in front, and Home says it on the tile.
            if (shown := self._on_show()) and shown.id != chat.game.id:
                self._operations.present(f"“{chat.game.name}”: {words}")


def _is_in_front() -> bool:
    return QApplication.activeWindow() is not None
