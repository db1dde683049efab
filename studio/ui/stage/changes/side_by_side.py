"""Two versions of the game beside each other. The one that was clicked last has the keys."""

import asyncio
from collections.abc import Callable, Sequence

from PySide6.QtCore import Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from studio.base.records import events
from studio.games.checkpoints import Checkpoint
from studio.games.library import Game
from studio.runtimes.detect import checkpoints_of
from studio.ui.stage.changes.strip import time_of, title_of
from studio.ui.stage.changes.version_player import VersionPlayer
from studio.ui.stage.stage_context import StageContext
from studio.ui.widgets.basic import OneLine, button, column, frame, row, set_caption
from studio.ui.widgets.fields import chooser
from studio.workspace.turn_lock import TurnLock

_MOST_LISTED = 200


def newest_first(game: Game) -> list[Checkpoint]:
    """List a game's versions, after saving what has changed by hand since the last. Blocks."""
    checkpoints = checkpoints_of(game)
    if lock := TurnLock.take(game.id):  # A turn's work is saved by the turn.
        try:
            checkpoints.save_creators_changes()
        finally:
            lock.release()
    return [moment.checkpoint for moment in checkpoints.moments()]


class _Side(QWidget):
    def __init__(
        self, context: StageContext, side: str, go_back: Callable[[Checkpoint], None]
    ) -> None:
        super().__init__()
        self._versions: Sequence[Checkpoint] = ()
        self._choice = choice = chooser(f"The version on the {side}")
        choice.setProperty("small", True)
        self._back = button(
            "Go back to this", lambda: go_back(self._versions[choice.currentIndex()])
        )
        self._back.setProperty("compact", True)
        choice.currentIndexChanged.connect(lambda index: self._back.setVisible(index > 0))
        self.player = VersionPlayer(context, f"The game on the {side}", choice)
        choice.activated.connect(lambda index: self.player.play(self._versions[index]))
        layout = column(row(choice, self._back, gap=6), self.player)
        layout.setStretch(1, 1)
        self.setLayout(layout)

    def play(self, versions: Sequence[Checkpoint], chosen: Checkpoint) -> None:
        self._versions = list(dict.fromkeys([*versions[:_MOST_LISTED], chosen]))
        self._choice.clear()
        for number, each in enumerate(self._versions):
            self._choice.addItem(f"{time_of(each) if number else 'Newest'} · {title_of(each)}")
        self._choice.setCurrentIndex(self._versions.index(chosen))
        self.player.play(chosen)


class SideBySide(QWidget):
    left = Signal()

    def __init__(self, context: StageContext, go_back: Callable[[Checkpoint], None]) -> None:
        super().__init__()
        self._pane = context.pane
        self._sides = (_Side(context, "left", go_back), _Side(context, "right", go_back))
        self._chat = button("", lambda: self._show_chat(self._pane.isHidden()), "chip")
        leave = button("Stop comparing", self.leave)
        leave.setProperty("compact", True)
        self.setFocusProxy(leave)
        words = OneLine("Click a game to play it.", "strong")
        top = row(words, self._chat, leave, margins=(14, 6, 6, 6))
        top.setStretch(0, 1)
        banner = frame("card", top)
        banner.setProperty("tone", "warning")
        both = row(*self._sides, gap=12)
        layout = column(banner, both)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        for index, side in enumerate(self._sides):
            both.setStretch(index, 1)
            side.player.gave_up.connect(self.leave)
        context.chat_event.connect(self._on_event)

    def play(self, versions: Sequence[Checkpoint], chosen: Checkpoint) -> None:
        """Play `chosen` beside the newest version; or the last one unlike that, if they are one."""
        newest = versions[0]
        unlike = (each for each in (chosen, *versions) if each.content != newest.content)
        self._sides[0].play(versions, next(unlike, chosen))
        self._sides[1].play(versions, newest)

    def leave(self) -> None:
        for side in self._sides:
            side.player.stop()
        self.left.emit()

    async def release(self) -> None:
        await asyncio.gather(*(side.player.release() for side in self._sides))

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():
            self._show_chat(self._pane.chat.busy)  # Two games need its room.

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self._show_chat(True)

    def _show_chat(self, is_shown: bool) -> None:
        self._pane.setVisible(is_shown)
        set_caption(self._chat, "Hide the chat" if is_shown else "Show the chat")

    def _on_event(self, event: object) -> None:
        if isinstance(event, events.ApprovalRequested):
            self._show_chat(True)
