"""Colours the added and removed lines of a diff."""

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QSyntaxHighlighter
from PySide6.QtWidgets import QPlainTextEdit

from studio.ui.widgets.theme import colour


class DiffColours(QSyntaxHighlighter):
    def __init__(self, box: QPlainTextEdit) -> None:
        super().__init__(box.document())
        box.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.PaletteChange:
            self.rehighlight()
        return False

    def highlightBlock(self, text: str) -> None:
        if token := {"+": "good", "-": "bad", "@": "muted"}.get(text[:1]):
            self.setFormat(0, len(text.encode("utf-16-le")) // 2, colour(token))
