"""Draws rows of pictures with a label under each."""

from PySide6.QtCore import QByteArray, QRect, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QImage, QPainter

from studio.pictures.contact_sheet import Cell, ContactSheet
from studio.pictures.qt import images

_CELL, _PICTURE, _MARGIN = QSize(124, 124), QSize(108, 84), 4
_WRAPPED = Qt.AlignmentFlag.AlignHCenter | Qt.TextFlag.TextWordWrap


def run(job: ContactSheet) -> bytes:
    rows = [
        group[start : start + job.columns]
        for group in job.groups
        for start in range(0, len(group), job.columns)
    ]
    sheet = images.blank(_CELL.width() * max(map(len, rows)), _CELL.height() * len(rows))
    with images.sheet_painter(sheet, 12) as painter:
        for y, row in enumerate(rows):
            for x, cell in enumerate(row):
                left, top = x * _CELL.width(), y * _CELL.height() + _MARGIN
                room = QRect(left, top, _CELL.width(), _PICTURE.height())
                if image := _thumbnail(cell, _PICTURE):
                    painter.drawImage(left + (room.width() - image.width()) // 2, top, image)
                else:
                    painter.drawText(room, Qt.AlignmentFlag.AlignCenter, "(no preview)")
                below = QRect(left + 2, room.bottom() + _MARGIN, room.width() - 4, 30)
                painter.drawText(below, _WRAPPED, cell.label.replace("_", "_\u200b"))
    return images.encode(sheet)


def _thumbnail(cell: Cell, room: QSize) -> QImage | None:
    """Return an image of exactly that size, or None if the cell cannot be drawn."""
    canvas = images.blank(room.width(), room.height())
    try:
        with QPainter(canvas) as painter:
            if cell.is_font:
                _write_sample(painter, cell.data, canvas)
            else:
                image = _picture(cell.data, room)
                spare = (room - image.size()) / 2
                painter.drawImage(spare.width(), spare.height(), image)
    except images.BadPicture:
        return None
    return canvas


def _picture(data: bytes, room: QSize) -> QImage:
    if images.is_svg(data):
        return images.draw_svg(images.load_svg(data), room)
    return images.fitted(images.decode(data), room)


def _write_sample(painter: QPainter, data: bytes, canvas: QImage) -> None:
    number = QFontDatabase.addApplicationFontFromData(QByteArray(data))
    if not (families := QFontDatabase.applicationFontFamilies(number)):
        raise images.BadPicture("It is not a font that can be drawn.")
    font = QFont(families[0])
    font.setPixelSize(min(canvas.width() // 4, canvas.height() // 3))
    painter.setFont(font)
    painter.setPen(QColor("white"))
    painter.drawText(canvas.rect(), Qt.AlignmentFlag.AlignCenter, "Play\n123")
    QFontDatabase.removeApplicationFont(number)
