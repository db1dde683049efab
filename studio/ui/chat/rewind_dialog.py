"""Asks how far a rewind should go, and which of the creator's own changes to keep."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QListWidget, QListWidgetItem, QWidget

from studio.base.text import whole_text
from studio.ui.widgets.basic import STRETCH, Part, button, label, row
from studio.ui.widgets.sheet import Sheet

_ROWS_SHOWN = 6


class RewindDialog(Sheet):
    def __init__(
        self, window: QWidget, about: str, by_hand: list[str], *, offer_chat: bool
    ) -> None:
        super().__init__(window, "Rewind")
        self._by_hand = by_hand
        self._mine = QListWidget(self)
        self._mine.setAccessibleName("Your own changes")
        for path in by_hand:
            QListWidgetItem(whole_text(path), self._mine).setCheckState(Qt.CheckState.Checked)
        self._mine.setFixedHeight(14 + 26 * min(len(by_hand), _ROWS_SHOWN))
        self._mine.setVisible(bool(by_hand))
        self._chat = QCheckBox("Take the chat back too", self)
        self._chat.setChecked(offer_chat)
        self._chat.setAccessibleName(self._chat.text())
        self._chat.setVisible(offer_chat)
        mine: list[Part] = [label("You changed these yourself since then. Ticked ones are kept.")]
        go = button("Rewind", self.accept, "primary")
        go.setDefault(True)
        self.fill(
            label("Rewind the game?", "heading"),
            label(f"{about} You can undo this.", "muted", wrap=True),
            *(mine if by_hand else []),
            *(self._mine, self._chat, 8),
            row(STRETCH, button("Cancel", self.reject), go),
        )

    @property
    def keep(self) -> list[str]:
        """The paths of the creator's own changes that are ticked."""
        ticks = (self._mine.item(index).checkState() for index in range(len(self._by_hand)))
        return [
            p for p, tick in zip(self._by_hand, ticks, strict=True) if tick == Qt.CheckState.Checked
        ]

    @property
    def with_chat(self) -> bool:
        return self._chat.isChecked()
