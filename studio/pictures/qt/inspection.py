"""Measures a picture, and draws it at a size that a model can make out."""

from PySide6.QtCore import QSize
from PySide6.QtGui import QBrush, QColor, QImage, QPainter

from studio.pictures.frames import find_grid
from studio.pictures.inspection import Inspect, Inspection
from studio.pictures.qt import images

_SMALLEST, _LARGEST = 512, 1280  # The longer side. A model pays for a picture by its area.
_PNG_BYTES = 1 << 20  # Above this it is a photograph, and goes as a JPEG.
_SQUARE = 12


def run(job: Inspect) -> Inspection:
    image, is_vector = images.decode(job.data, _SMALLEST), images.is_svg(job.data)
    size = images.load_svg(job.data).defaultSize() if is_vector else image.size()
    alpha = images.alpha_of(image)
    is_transparent = alpha.count(255) < len(alpha)
    grid = None if is_vector else find_grid(alpha, image.width())
    longer, shorter = sorted((image.width(), image.height()), reverse=True)
    # A long strip of small frames needs more than a square picture does.
    side = _LARGEST if longer > 3 * shorter else min(max(longer, _SMALLEST), _LARGEST)
    shown = image if is_vector else images.fitted(image, QSize(side, side))
    if is_transparent:
        shown = on_checkerboard(shown)
    if len(data := images.encode(shown)) > _PNG_BYTES:
        data = images.encode(shown, "JPEG")
    return Inspection(
        size.width(), size.height(), is_vector, is_transparent, grid, data, shown.width()
    )


def on_checkerboard(image: QImage) -> QImage:
    """Put a picture on middle greys, against which both black and white art show."""
    tile, board = images.blank(2 * _SQUARE, 2 * _SQUARE), image.copy()
    tile.fill(QColor("#b4b4b4"))
    with QPainter(tile) as painter:
        for corner in (0, _SQUARE):
            painter.fillRect(corner, corner, _SQUARE, _SQUARE, QColor("#9c9c9c"))
    with QPainter(board) as painter:
        painter.fillRect(board.rect(), QBrush(tile))
        painter.drawImage(0, 0, image)
    return board
