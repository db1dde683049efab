"""Short labels that make do with little room before they cut a word."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QFont, QFontMetrics

from studio.ui.widgets.basic import OneLine

_SMALLEST_PIXELS = 10


class ShrinkingLine(OneLine):
    """Makes its letters smaller."""

    def fitted(self) -> tuple[QFont, str]:
        font, text = self.font(), self.line()
        while font.pixelSize() > _SMALLEST_PIXELS and not _fits(text, font, self.width()):
            font.setPixelSize(font.pixelSize() - 1)
        return font, QFontMetrics(font).elidedText(text, Qt.TextElideMode.ElideRight, self.width())


class FoldingLine(OneLine):
    """Drops its last parts, which " · " separates, and then takes a second line."""

    def fitted(self) -> tuple[QFont, str]:
        font, text, width = self.font(), self.line(), self.width()
        while " · " in text and not _fits(text, font, width):
            text = text.rpartition(" · ")[0]
        first = text[:width]  # No more letters can fit, and a game's error may be very long.
        while " " in first and not _fits(first, font, width):
            first = first.rpartition(" ")[0]
        lines = filter(None, (first, text[len(first) :].lstrip()))
        cut = self.fontMetrics().elidedText
        return font, "\n".join(cut(each, Qt.TextElideMode.ElideRight, width) for each in lines)


def _fits(text: str, font: QFont, width: int) -> bool:
    return QFontMetrics(font).horizontalAdvance(text) < width
