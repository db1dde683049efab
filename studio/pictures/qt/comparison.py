"""Draws candidates with a label above each."""

from PySide6.QtCore import QSize

from studio.pictures.comparison import Compare
from studio.pictures.qt.images import blank, decode, encode, fitted, sheet_painter

_SINGLE, _SHEET = QSize(300, 300), QSize(1024, 220)
_LABEL, _GAP = 28, 12


def run(job: Compare) -> bytes:
    room = _SHEET if job.are_sheets else _SINGLE
    images = [fitted(decode(data), room) for data in job.pictures.values()]
    width = max(_LABEL, *(each.width() for each in images)) + _GAP
    height = max(each.height() for each in images) + _LABEL + _GAP
    columns, rows = (1, len(images)) if job.are_sheets else (len(images), 1)
    sheet = blank(columns * width + _GAP, rows * height)
    with sheet_painter(sheet, 18) as painter:
        for index, (label, image) in enumerate(zip(job.pictures, images, strict=True)):
            x, y = _GAP + index % columns * width, _LABEL + index // columns * height
            painter.drawText(x, y - 6, label)
            painter.drawImage(x, y, image)
    return encode(sheet)
