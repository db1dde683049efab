"""Draws rows of pictures with a label under each."""

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QColor, QPainter

from studio.pictures.contact_sheet import ContactSheet
from studio.pictures.qt import images
from studio.pictures.qt.thumbnails import thumbnail

_CELL, _PICTURE, _MARGIN = QSize(124, 124), QSize(108, 84), 4
_BACKGROUND = "#66718a"  # Both white and black art show against it.
_WRAPPED = Qt.AlignmentFlag.AlignHCenter | Qt.TextFlag.TextWordWrap


def run(job: ContactSheet) -> bytes:
    rows = [
        group[start : start + job.columns]
        for group in job.groups
        for start in range(0, len(group), job.columns)
    ]
    sheet = images.blank(_CELL.width() * max(map(len, rows)), _CELL.height() * len(rows))
    sheet.fill(QColor(_BACKGROUND))
    with QPainter(sheet) as painter:
        font = painter.font()
        font.setPixelSize(12)
        painter.setFont(font)
        painter.setPen(QColor("white"))
        for y, row in enumerate(rows):
            for x, cell in enumerate(row):
                left, top = x * _CELL.width(), y * _CELL.height() + _MARGIN
                room = QRect(left, top, _CELL.width(), _PICTURE.height())
                if image := thumbnail(cell, _PICTURE):
                    painter.drawImage(left + (room.width() - image.width()) // 2, top, image)
                else:
                    painter.drawText(room, Qt.AlignmentFlag.AlignCenter, "(no preview)")
                below = QRect(left + 2, room.bottom() + _MARGIN, room.width() - 4, 30)
                painter.drawText(below, _WRAPPED, cell.label.replace("_", "_\u200b"))
    return images.encode(sheet)
