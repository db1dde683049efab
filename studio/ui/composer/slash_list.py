"""The slash commands that fit what is being typed."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import QStringListModel, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QListView

_MAX_LINES, _GAP = 11, 2


class SlashList(QListView):
    chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__(wordWrap=True, spacing=_GAP)
        self._rows = QStringListModel(self)
        self.setModel(self._rows)
        self.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.source: Callable[[], Mapping[str, str]] = dict
        """Gives what each command does, by its name."""
        self._commands: Mapping[str, str] | None = None
        self._names: list[str] = []
        self.setAccessibleName("Commands")
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.clicked.connect(self._choose)
        self.hide()

    def offer_for(self, text: str) -> None:
        """List the commands that match `text`.

        Hide unless it is one word that starts with a slash.
        """
        if not text.startswith("/") or text.split() != [text]:
            self._commands = None
            self.hide()
            return
        if self._commands is None:
            self._commands = self.source()
        typed = text[1:].casefold()
        fitting = [name for name in self._commands if typed in name.casefold()]
        self._names = sorted(fitting, key=lambda name: (name.casefold().find(typed), name))
        rows = [" ".join(f"/{name} · {self._commands[name]}".split()) for name in self._names]
        self._rows.setStringList(rows)
        self._select(0)
        self.setVisible(bool(rows))
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self._fit()

    def takes(self, key: int) -> bool:
        """Handle a key if it is one for the list, and say whether it was.

        The composer keeps the focus.
        """
        if self.isHidden():
            return False
        if step := {Qt.Key.Key_Down.value: 1, Qt.Key.Key_Up.value: -1}.get(key):
            self._select((self.currentIndex().row() + step) % len(self._names))
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Tab):
            self._choose()
        elif key == Qt.Key.Key_Escape:
            self.hide()
        else:
            return False
        return True

    def _select(self, row: int) -> None:
        self.setCurrentIndex(self._rows.index(row))

    def _fit(self) -> None:
        """Be as tall as the rows that fit whole."""
        self.doItemsLayout()
        height, most = _GAP, _MAX_LINES * self.fontMetrics().lineSpacing()
        for row in range(len(self._names)):
            height += self.visualRect(self._rows.index(row)).height() + 2 * _GAP
            if height >= most:
                break
        self.setFixedHeight(height + 2 * self.frameWidth())

    def _choose(self) -> None:
        self.chosen.emit(f"/{self._names[self.currentIndex().row()]} ")
