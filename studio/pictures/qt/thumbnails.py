"""Draws a picture, or a sample of a font, in the middle of a given room."""

from PySide6.QtCore import QByteArray, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QImage, QPainter

from studio.pictures.contact_sheet import Cell
from studio.pictures.qt import images
from studio.pictures.thumbnails import Thumbnails


def run(job: Thumbnails) -> list[bytes]:
    drawn = (thumbnail(cell, QSize(job.width, job.height)) for cell in job.cells)
    return [bytes(image.constBits()) if image else b"" for image in drawn]


def thumbnail(cell: Cell, room: QSize) -> QImage | None:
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
