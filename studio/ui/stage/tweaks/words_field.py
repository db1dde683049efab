"""The field for a title or a line of dialogue, which grows to show all of it."""

import math

from PySide6.QtCore import QSizeF, Qt
from PySide6.QtGui import QKeyEvent, QTextCursor, QTextOption, QWheelEvent
from PySide6.QtWidgets import QTextEdit


class WordsField(QTextEdit):
    def __init__(self, name: str) -> None:
        super().__init__(acceptRichText=False, tabChangesFocus=True)
        self.setAccessibleName(name)
        self.setProperty("kind", "tweak")
        self.setWordWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFixedHeight(self.fontMetrics().height())
        self.document().documentLayout().documentSizeChanged.connect(self._fit)

    def words(self) -> str:
        return self.document().toRawText().replace("\u2029", "\n")  # It keeps no-break spaces.

    def replace(self, words: str) -> None:
        """Show other words, as one step that Undo takes back."""
        cursor = self.textCursor()
        cursor.beginEditBlock()
        cursor.select(QTextCursor.SelectionType.Document)
        cursor.insertText(words)
        cursor.endEditBlock()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Begin a new line only with Shift+Enter, as most games draw a text on one."""
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
        elif event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.insertPlainText("\n")

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def _fit(self, size: QSizeF) -> None:
        frame = self.contentsMargins()
        self.setFixedHeight(math.ceil(size.height()) + frame.top() + frame.bottom())
