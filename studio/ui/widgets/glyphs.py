"""Phosphor's icons, from the font that qtawesome ships.

qtawesome itself is never imported: it would load all of Qt's classes and a dozen other fonts.
"""

import functools
import importlib.util
from pathlib import Path

import msgspec
from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QIcon, QPainter, QPixmap

_SIDE = 16  # Of a button's icon.
_SCALES = (1, 2, 3)
_FILLS = 0.875  # Of its square.
_DISABLED_OPACITY = 0.45


def paint_glyph(painter: QPainter, where: QRect, glyph: str, colour: QColor) -> None:
    family, codes = _phosphor()
    font = QFont(family)
    font.setPixelSize(round(_FILLS * where.height()))
    font.setStyleStrategy(QFont.StyleStrategy.NoSubpixelAntialias)
    painter.save()
    painter.setFont(font)
    painter.setPen(colour)
    painter.drawText(where, Qt.AlignmentFlag.AlignCenter, chr(int(codes[glyph], 16)))
    painter.restore()


@functools.cache
def glyph_icon(glyph: str, colour: str) -> QIcon:
    icon = QIcon()
    for scale in _SCALES:
        for mode, opacity in ((QIcon.Mode.Normal, 1), (QIcon.Mode.Disabled, _DISABLED_OPACITY)):
            pixmap = QPixmap(_SIDE * scale, _SIDE * scale)
            pixmap.fill(Qt.GlobalColor.transparent)
            with QPainter(pixmap) as painter:
                painter.setOpacity(opacity)
                paint_glyph(painter, pixmap.rect(), glyph, QColor(colour))
            icon.addPixmap(pixmap, mode)
    return icon


@functools.cache
def _phosphor() -> tuple[str, dict[str, str]]:
    package = importlib.util.find_spec("qtawesome")
    assert package is not None
    fonts = Path(package.origin or "").with_name("fonts")
    number = QFontDatabase.addApplicationFont(str(max(fonts.glob("phosphor-*.ttf"))))
    codes = max(fonts.glob("phosphor-charmap-*.json")).read_bytes()
    return QFontDatabase.applicationFontFamilies(number)[0], msgspec.json.decode(codes)
