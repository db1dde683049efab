"""An icon that stands beside a line of text, in one of the theme's colours."""

from PySide6.QtCore import QRect
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from studio.ui.widgets.glyphs import paint_glyph
from studio.ui.widgets.theme import colour

_SIDE = 16


class Glyph(QWidget):
    def __init__(self, glyph: str, token: str, side: int = _SIDE) -> None:
        super().__init__()
        self._glyph, self._token = glyph, token
        self.setFixedSize(side, side + 1)

    def set_token(self, token: str) -> None:
        self._token = token
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            square = QRect(0, 1, self.width(), self.width())
            paint_glyph(painter, square, self._glyph, colour(self._token))
