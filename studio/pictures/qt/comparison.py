"""Draws candidates with a label above each."""

from PySide6.QtCore import QSize
from PySide6.QtGui import QColor, QPainter

from studio.pictures.comparison import Compare
from studio.pictures.qt.images import blank, decode, encode, fitted

_SINGLE, _SHEET = QSize(300, 300), QSize(1024, 220)
_LABEL, _GAP = 28, 12
_BACKGROUND = "#66718a"  # Both white and black art show against it.


def run(job: Compare) -> bytes:
    room = _SHEET if job.are_sheets else _SINGLE
    images = [fitted(decode(data), room) for data in job.pictures.values()]
    width = max(_LABEL, *(each.width() for each in images)) + _GAP
    height = max(each.height() for each in images) + _LABEL + _GAP
    columns, rows = (1, len(images)) if job.are_sheets else (len(images), 1)
    sheet = blank(columns * width + _GAP, rows * height)
    sheet.fill(QColor(_BACKGROUND))
    with QPainter(sheet) as painter:
        font = painter.font()
        font.setPixelSize(18)
        painter.setFont(font)
        painter.setPen(QColor("white"))
        for index, (label, image) in enumerate(zip(job.pictures, images, strict=True)):
            x, y = _GAP + index % columns * width, _LABEL + index // columns * height
            painter.drawText(x, y - 6, label)
            painter.drawImage(x, y, image)
    return encode(sheet)
