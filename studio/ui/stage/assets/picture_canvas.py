"""Shows a picture at any zoom, with sharp pixels and the outlines of its frames."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, QSize, QSizeF, Qt, Signal
from PySide6.QtGui import (
    QBrush,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QPixmap,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea

from studio.pictures.sheets import Frame
from studio.ui.widgets.theme import colour

_ZOOMS = (1 / 32, 1 / 16, 1 / 8, 1 / 4, 1 / 3, 1 / 2, 2 / 3, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 64)
_SQUARE, _MARGIN, _NUMBERED_FROM = 8, 8, 28
_WHEEL_STEP = 120


def checkerboard() -> QBrush:
    tile = QPixmap(2 * _SQUARE, 2 * _SQUARE)
    tile.fill(colour("raised"))
    with QPainter(tile) as painter:
        for corner in (0, _SQUARE):
            painter.fillRect(corner, corner, _SQUARE, _SQUARE, colour("line"))
    return QBrush(tile)


def place_of(frame: Frame) -> QRectF:
    """Return a frame's place in its sheet, where a packer may have laid it on its side."""
    box = frame.frame
    return QRectF(box.x, box.y, *((box.h, box.w) if frame.rotated else (box.w, box.h)))


class PictureCanvas(QAbstractScrollArea):
    zoomed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("The picture")
        self.setProperty("kind", "card")
        self.viewport().setAutoFillBackground(False)
        self.viewport().setCursor(Qt.CursorShape.OpenHandCursor)
        self.zoom = 1.0
        self._image, self._size = QImage(), QSize(1, 1)
        self._frames: Sequence[Frame] = ()
        self._is_vector, self._fits = False, True
        self._held, self._wheel = QPointF(), 0

    def show_picture(self, image: QImage, size: QSize, *, is_vector: bool = False) -> None:
        """Show an image, which may be a larger or smaller drawing of a picture of this size."""
        self._fits |= size != self._size
        self._image, self._size, self._is_vector = image, size, is_vector
        self._lay_out()

    def show_frames(self, frames: Sequence[Frame]) -> None:
        self._frames = frames
        self.viewport().update()

    def fit(self) -> None:
        self._fits = True
        self._lay_out()

    def zoom_by(self, steps: int, around: QPointF | None = None) -> None:
        """Zoom in or out, and keep the point `around`, or the middle, where it is."""
        around = QRectF(self.viewport().rect()).center() if around is None else around
        pixel = (around - self.picture_rect().topLeft()) / self.zoom
        index = _ZOOMS.index(self.zoom) + steps
        self.zoom, self._fits = _ZOOMS[max(0, min(index, len(_ZOOMS) - 1))], False
        self._lay_out()
        self._scroll_by(self.picture_rect().topLeft() + pixel * self.zoom - around)

    def picture_rect(self) -> QRectF:
        size, room = QSizeF(self._size) * self.zoom, self.viewport().size()
        left = max(0, (room.width() - size.width()) // 2) - self.horizontalScrollBar().value()
        top = max(0, (room.height() - size.height()) // 2) - self.verticalScrollBar().value()
        return QRectF(QPointF(left, top), size)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._image.isNull():
            return
        whole = self.picture_rect()
        with QPainter(self.viewport()) as painter:
            painter.setBrushOrigin(whole.topLeft())
            painter.fillRect(whole.intersected(QRectF(event.rect())), checkerboard())
            is_smooth = self._is_vector or whole.width() < self._image.width()
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, is_smooth)
            painter.drawImage(whole, self._image)
            self._paint_frames(painter, whole.topLeft(), QRectF(event.rect()))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._lay_out()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._wheel += event.angleDelta().y()  # A touchpad sends many small parts of a step.
        if steps := int(self._wheel / _WHEEL_STEP):
            self._wheel -= steps * _WHEEL_STEP
            self.zoom_by(steps, event.position())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if steps := {"+": 1, "=": 1, "-": -1}.get(event.text()):
            self.zoom_by(steps)
        elif event.text() == "0":
            self.fit()
        else:
            super().keyPressEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._held = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._scroll_by(self._held - event.position())
        self._held = event.position()

    def _scroll_by(self, way: QPointF) -> None:
        for bar, part in (
            (self.horizontalScrollBar(), way.x()),
            (self.verticalScrollBar(), way.y()),
        ):
            bar.setValue(bar.value() + round(part))

    def _lay_out(self) -> None:
        if self._fits:
            room = self.maximumViewportSize() - QSize(2 * _MARGIN, 2 * _MARGIN)
            most = min(room.width() / self._size.width(), room.height() / self._size.height())
            self.zoom = max((each for each in _ZOOMS if each <= most), default=_ZOOMS[0])
        size, room = self._size * self.zoom, self.viewport().size()
        for bar, side, seen in (
            (self.horizontalScrollBar(), size.width(), room.width()),
            (self.verticalScrollBar(), size.height(), room.height()),
        ):
            bar.setRange(0, max(0, side - seen))
            bar.setPageStep(seen)
            bar.setSingleStep(24)
        self.viewport().update()
        self.zoomed.emit()

    def _paint_frames(self, painter: QPainter, corner: QPointF, seen: QRectF) -> None:
        font = painter.font()
        font.setPixelSize(10)
        painter.setFont(font)
        for number, place in enumerate(map(place_of, self._frames)):
            box = QRectF(corner + place.topLeft() * self.zoom, place.size() * self.zoom)
            if not box.intersects(seen):
                continue
            painter.setPen(QPen(colour("accent"), 1))
            painter.drawRect(box)
            if min(box.width(), box.height()) >= _NUMBERED_FROM:
                width = painter.fontMetrics().horizontalAdvance(str(number)) + 6
                painter.fillRect(tag := QRectF(box.topLeft(), QSizeF(width, 13)), colour("accent"))
                painter.setPen(colour("on_accent"))
                painter.drawText(tag, Qt.AlignmentFlag.AlignCenter, str(number))
