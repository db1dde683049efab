"""Places a game's page in its widget: all over it, or at a device's size."""

from PySide6.QtCore import QPoint, QRect, QSize, Qt, Signal
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWebEngineWidgets import QWebEngineView
from PySide6.QtWidgets import QWidget

_LEAST_ZOOM = 0.25  # Chromium's.
_KEEP_SHAPE = Qt.AspectRatioMode.KeepAspectRatio


class Placement(QWidget):
    """Stands in for a paused page that no longer fits.

    Such a page draws nothing, so a new size would stretch or clear its picture. It keeps its size,
    out of sight, and this widget shows its last picture.
    """

    clicked = Signal()

    def __init__(self, holder: QWidget) -> None:
        super().__init__(holder)
        self._holder = holder
        self.device: QSize | None = None
        self.still = QImage()
        """The picture of the page, while it is paused."""
        self.hide()

    @property
    def area(self) -> QRect:
        return self._centred(self._room()) if self.isHidden() else self.geometry()

    def place(self, page: QWebEngineView) -> None:
        room = self._room()
        self.setVisible(not self.still.isNull() and page.size() != room)
        if self.isHidden():
            zoom = room.width() / self.device.width() if self.device else 1
            page.setGeometry(self.area)
            page.setZoomFactor(max(zoom, _LEAST_ZOOM))
        else:
            self.setGeometry(self._centred(page.size().scaled(room, _KEEP_SHAPE)))
            page.move(self._holder.width(), 0)  # If it were hidden, it would lose the keyboard.

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(self.rect(), self.still)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._holder.setFocus()
        self.clicked.emit()

    def _room(self) -> QSize:
        whole, device = self._holder.size(), self.device
        return device.scaled(whole, _KEEP_SHAPE).boundedTo(device) if device else whole

    def _centred(self, size: QSize) -> QRect:
        spare = self._holder.size() - size
        return QRect(QPoint(spare.width() // 2, spare.height() // 2), size)
