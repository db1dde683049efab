"""One earlier version, played under a yellow mark."""

from collections.abc import Callable

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from studio.games.checkpoints import Checkpoint
from studio.ui.stage.changes.strip import time_of, title_of
from studio.ui.stage.changes.version_player import VersionPlayer
from studio.ui.stage.stage_context import StageContext
from studio.ui.widgets.basic import STRETCH, OneLine, button, column, frame, row


class EarlierVersion(QWidget):
    left = Signal()

    def __init__(self, context: StageContext, go_back: Callable[[Checkpoint], None]) -> None:
        super().__init__()
        self._checkpoint: Checkpoint
        self._when, self._title = OneLine(kind="eyebrow"), OneLine(kind="strong")
        leave = button("Stop this version", self.leave)
        actions = (button("Go back to this", lambda: go_back(self._checkpoint)), leave)
        self.setFocusProxy(leave)
        words = column(self._when, self._title, gap=2)
        banner = frame("card", row(words, STRETCH, *actions, margins=(14, 8, 8, 8)))
        banner.setProperty("tone", "warning")
        self._player = VersionPlayer(context, "The earlier version", leave)
        self._player.gave_up.connect(self.left)
        layout = column(banner, self._player, gap=10)
        layout.setStretch(1, 1)
        self.setLayout(layout)

    def play(self, checkpoint: Checkpoint) -> None:
        self._checkpoint = checkpoint
        self._when.setText(f"EARLIER VERSION · {time_of(checkpoint)}")
        self._title.setText(title_of(checkpoint))
        self._player.play(checkpoint)

    def leave(self) -> None:
        self._player.stop()
        self.left.emit()

    async def release(self) -> None:
        await self._player.release()
