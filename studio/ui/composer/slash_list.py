"""The slash commands that fit what is being typed."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QListWidget

_ROWS, _ROW_HEIGHT = 4, 26


class SlashList(QListWidget):
    chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.source: Callable[[], Mapping[str, str]] = dict
        """Gives what each command does, by its name."""
        self._commands: Mapping[str, str] | None = None
        self._names: list[str] = []
        self.setAccessibleName("Commands")
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.itemClicked.connect(self._choose)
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
        self.clear()
        self.addItems([" ".join(f"/{n} · {self._commands[n]}".split()) for n in self._names])
        self.setCurrentRow(0)
        self.setFixedHeight(min(self.count(), _ROWS) * _ROW_HEIGHT + 10)
        self.setVisible(bool(self._names))

    def takes(self, key: int) -> bool:
        """Handle a key if it is one for the list, and say whether it was.

        The composer keeps the focus.
        """
        if self.isHidden():
            return False
        if step := {Qt.Key.Key_Down.value: 1, Qt.Key.Key_Up.value: -1}.get(key):
            self.setCurrentRow((self.currentRow() + step) % self.count())
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Tab):
            self._choose()
        elif key == Qt.Key.Key_Escape:
            self.hide()
        else:
            return False
        return True

    def _choose(self) -> None:
        self.chosen.emit(f"/{self._names[self.currentRow()]} ")
