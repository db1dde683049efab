"""Every checkpoint of a game, whichever chat it was made in."""

from datetime import datetime

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget, QWidget

from studio.games.checkpoints import Checkpoint
from studio.ui.sheet import Sheet
from studio.ui.widgets import STRETCH, button, label, row


class HistoryDialog(Sheet):
    def __init__(self, window: QWidget, history: list[Checkpoint]) -> None:
        super().__init__(window, "History")
        self._newest_first = history[::-1]
        self._list = QListWidget(self)
        self._list.setAccessibleName("Checkpoints")
        self._list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._list.setFixedHeight(280)
        self._list.addItems([_in_words(each) for each in self._newest_first])
        self._list.setCurrentRow(0)
        self._list.setVisible(bool(history))
        go = button("Go back to this", self.accept, "primary")
        go.setEnabled(bool(history))
        about = "The game is saved before and after each message, and before each rewind."
        self.fill(
            *(label("History", "heading"), label(about, "muted", wrap=True), self._list, 8),
            row(STRETCH, button("Close", self.reject), go),
        )

    @property
    def chosen(self) -> Checkpoint:
        return self._newest_first[self._list.currentRow()]


def _in_words(checkpoint: Checkpoint) -> str:
    what = "Before a rewind" if checkpoint.reason == "before_rewind" else checkpoint.label
    return f"{datetime.fromisoformat(checkpoint.created).astimezone():%d %b, %H:%M}   {what}"
