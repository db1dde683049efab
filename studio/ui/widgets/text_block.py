"""Selectable text that is as tall as it needs to be, and can load nothing."""

import math

from PySide6.QtCore import QSizeF, Qt, QUrl
from PySide6.QtGui import QTextOption, QWheelEvent
from PySide6.QtWidgets import QSizePolicy, QTextEdit

_STYLE = """
p, ul, ol, pre, table { margin-top: 0; margin-bottom: 8px; }
p, li { line-height: 115%; }
h1, h2, h3, h4, h5, h6 { font-size: medium; margin-top: 4px; margin-bottom: 6px; }
pre { white-space: pre-wrap; }
pre, code { font-family: "DejaVu Sans Mono", Menlo, Consolas, monospace; font-size: small; }
td, th { padding-right: 12px; text-align: left; }
"""


class TextBlock(QTextEdit):
    def __init__(self, name: str, text: str = "", kind: str = "") -> None:
        super().__init__(readOnly=True)
        self.setAccessibleName(name)
        self.setProperty("kind", kind)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setWordWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        document = self.document()
        document.setDocumentMargin(0)
        document.setIndentWidth(18)
        document.setDefaultStyleSheet(_STYLE)
        document.documentLayout().documentSizeChanged.connect(self._fit)
        self.setFixedHeight(self.fontMetrics().height())
        self.setPlainText(text)

    def loadResource(self, kind: int, name: QUrl | str) -> None:
        return None

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def _fit(self, size: QSizeF) -> None:
        self.setFixedHeight(math.ceil(size.height()))
