"""A still of the game, on which the creator draws a box by mouse or by keys."""

from PySide6.QtCore import QEvent, QPoint, QRect, QSize, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QRegion,
)
from PySide6.QtWidgets import QWidget

from studio.ui.widgets.theme import colour
from studio.workspace.selection_text import Selection

HOW_TO_POINT = "Drag a box, or use the arrows and Enter"
HOW_TO_SIZE = "Shift+arrows size it · Esc cancels"

_SPOT, _LEAST, _STEP = 96, 12, 16  # A click, or a drag under the least, means the spot round it.
_DIM = QColor(0, 0, 0, 110)
_ARROWS: dict[int, QPoint] = {
    Qt.Key.Key_Left: QPoint(-_STEP, 0),
    Qt.Key.Key_Right: QPoint(_STEP, 0),
    Qt.Key.Key_Up: QPoint(0, -_STEP),
    Qt.Key.Key_Down: QPoint(0, _STEP),
}


class RegionPicker(QWidget):
    chosen = Signal(QImage, object)
    """Gives the part of the picture, and its Selection."""
    canceled = Signal()

    def __init__(self, parent: QWidget, area: QRect, still: QImage, page: QSize) -> None:
        """Cover `area` with the still. `page` is the size that the game takes its screen to be."""
        super().__init__(parent)
        self._still, self._page = still, page
        self._anchor: QPoint | None = None
        self.setGeometry(area)
        self.setAccessibleName("Point at the game")
        self.setAccessibleDescription(f"{HOW_TO_POINT}. {HOW_TO_SIZE}.")
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._box = self._spot(self.rect().center())

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent):
            event.setAccepted(event.key() == Qt.Key.Key_Escape)
            return True
        return super().event(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._anchor = event.position().toPoint()
        else:
            self.canceled.emit()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._anchor is not None:
            self._box = QRect.span(self._anchor, event.position().toPoint()) & self.rect()
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._anchor is not None:
            self.mouseMoveEvent(event)
            if max(self._box.width(), self._box.height()) < _LEAST:
                self._box = self._spot(self._anchor)
            self._set_box(self._box.topLeft(), self._box.size())
            self._choose()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if (step := _ARROWS.get(event.key())) is not None:
            if event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
                self._set_box(self._box.topLeft(), self._box.size() + QSize(step.x(), step.y()))
            else:
                self._set_box(self._box.topLeft() + step, self._box.size())
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            self._choose()
        elif event.key() == Qt.Key.Key_Escape:
            self.canceled.emit()
        else:
            event.ignore()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.drawImage(self.rect(), self._still)
            painter.setClipRegion(QRegion(self.rect()).subtracted(QRegion(self._box)))
            painter.fillRect(self.rect(), _DIM)
            painter.setClipping(False)
            painter.setPen(QPen(colour("accent"), 2))
            painter.drawRect(self._box)

    def _spot(self, middle: QPoint) -> QRect:
        return QRect(middle - QPoint(_SPOT // 2, _SPOT // 2), QSize(_SPOT, _SPOT)) & self.rect()

    def _set_box(self, corner: QPoint, size: QSize) -> None:
        size = size.expandedTo(QSize(_LEAST, _LEAST)).boundedTo(self.size())
        x = min(max(corner.x(), 0), self.width() - size.width())
        y = min(max(corner.y(), 0), self.height() - size.height())
        self._box = QRect(QPoint(x, y), size)
        self.update()

    def _box_on(self, whole: QSize) -> QRect:
        """Return the box scaled from this widget to a picture of size `whole`."""
        across, down, box = whole.width() / self.width(), whole.height() / self.height(), self._box
        sides = (box.x() * across, box.y() * down, box.width() * across, box.height() * down)
        return QRect(*map(round, sides)) & QRect(QPoint(), whole)

    def _choose(self) -> None:
        box, page = self._box_on(self._page), self._page
        place = Selection(box.x(), box.y(), box.width(), box.height(), page.width(), page.height())
        self.chosen.emit(self._still.copy(self._box_on(self._still.size())), place)
