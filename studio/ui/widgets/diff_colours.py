"""Colours the added and removed lines of a diff."""

from PySide6.QtGui import QSyntaxHighlighter

from studio.ui.widgets.theme import colour


class DiffColours(QSyntaxHighlighter):
    def highlightBlock(self, text: str) -> None:
        if token := {"+": "good", "-": "bad", "@": "muted"}.get(text[:1]):
            self.setFormat(0, len(text.encode("utf-16-le")) // 2, colour(token))
