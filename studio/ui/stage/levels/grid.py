"""The map of one level, painted with the mouse or the keys."""

import zlib
from typing import Literal

from PySide6.QtCore import QPoint, QRect, QSize, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from studio.ui.widgets.theme import colour
from studio.workspace.levels.format import Tile
from studio.workspace.levels.grid import Cell, Rows, area_at, line_between, moved, painted

Tool = Literal["Paint", "Erase", "Fill"]
KEYS = "Arrows move, Space paints, Shift+arrows draw a line, Delete erases, 1 to 9 pick a tile."

_Key = Qt.Key
_STEPS = {
    _Key.Key_Left: (-1, 0),
    _Key.Key_Right: (1, 0),
    _Key.Key_Up: (0, -1),
    _Key.Key_Down: (0, 1),
}
_SMALLEST, _LARGEST = 14, 44


def colour_of(tile: Tile) -> QColor:
    """Return a tile's colour, or one that is always the same for a tile that gives none."""
    given = QColor(tile.colour[:7] if tile.colour.startswith("#") else tile.colour)
    return (
        given
        if given.isValid()
        else QColor.fromHsl(zlib.crc32(tile.symbol.encode()) % 360, 90, 130)
    )


def paint_tile(painter: QPainter, place: QRect, tile: Tile, *, is_empty: bool) -> None:
    """Draw a tile with its symbol, so that colour is never the only difference."""
    painter.fillRect(place, fill := colour_of(tile))
    if not is_empty:
        painter.setPen(
            QColor(0, 0, 0, 170) if fill.lightness() > 120 else QColor(255, 255, 255, 190)
        )
        painter.drawText(place, Qt.AlignmentFlag.AlignCenter, tile.symbol)


class LevelGrid(QWidget):
    drawn = Signal(object)
    """Gives the rows after a whole stroke."""
    cursor_moved = Signal(QPoint)
    tile_picked = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.tool: Tool = "Paint"
        self.symbol = ""
        self._rows: Rows = (" ",)
        self._legend: dict[str, Tile] = {}
        self._cell: Cell = (0, 0)
        self._side, self._room = _SMALLEST, QSize()
        self._stroke: Tool | None = None
        self.setAccessibleName("The level’s map")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.CrossCursor)

    def show_level(self, rows: Rows, legend: dict[str, Tile]) -> None:
        self._rows, self._legend, self._stroke = rows, legend, None
        self._cell = self._inside(self._cell)
        self.fit(self._room)

    def fit(self, room: QSize) -> None:
        """Take the largest tiles at which the map fits, but none too small to hit."""
        self._room, width, height = room, len(self._rows[0]), len(self._rows)
        self._side = min(
            max(min(room.width() // width, room.height() // height), _SMALLEST), _LARGEST
        )
        self.setFixedSize(width * self._side, height * self._side)
        self.update()

    def place_of(self, cell: Cell) -> QRect:
        return QRect(cell[0] * self._side, cell[1] * self._side, self._side, self._side)

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._legend:
            return
        area, empty = event.rect(), next(iter(self._legend))
        (left, top), (right, bottom) = map(self._cell_at, (area.topLeft(), area.bottomRight()))
        with QPainter(self) as painter:
            font = self.font()
            font.setPixelSize(max(self._side * 5 // 9, 9))
            painter.setFont(font)
            painter.fillRect(area, colour_of(self._legend[empty]))
            for y in range(top, bottom + 1):
                for x, symbol in enumerate(self._rows[y][left : right + 1], left):
                    if symbol != empty:
                        paint_tile(
                            painter, self.place_of((x, y)), self._tile(symbol), is_empty=False
                        )
            painter.setPen(QColor(128, 128, 128, 70))
            for x in range(left, right + 1):
                painter.drawLine(x * self._side, area.top(), x * self._side, area.bottom())
            for y in range(top, bottom + 1):
                painter.drawLine(area.left(), y * self._side, area.right(), y * self._side)
            if self.hasFocus():
                for token, inset in (("window", 2), ("accent", 1)):
                    painter.setPen(QPen(colour(token), 2))
                    painter.drawRect(
                        self.place_of(self._cell).adjusted(inset, inset, -inset, -inset)
                    )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        tools: dict[Qt.MouseButton, Tool] = {
            Qt.MouseButton.LeftButton: self.tool,
            Qt.MouseButton.RightButton: "Erase",
        }
        if tool := tools.get(event.button()):
            self._stroke, self._cell = tool, self._cell_at(event.position().toPoint())
            self._draw_to(self._cell, tool)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        if self._stroke in ("Paint", "Erase") and self.rect().contains(point):
            self._draw_to(self._cell_at(point), self._stroke)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._stroke:
            self._stroke = None
            self.drawn.emit(self._rows)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, (x, y) = _Key(event.key()), self._cell
        ends = {_Key.Key_Home: (-x, 0), _Key.Key_End: (len(self._rows[0]), 0)}
        if step := (_STEPS | ends).get(key):
            target = self._inside((x + step[0], y + step[1]))
            if event.modifiers() & Qt.KeyboardModifier.ShiftModifier and self.tool != "Fill":
                self._draw_to(target, self.tool)
            self._cell = target
            self.cursor_moved.emit(self.place_of(target).center())
        elif key in (_Key.Key_Space, _Key.Key_Return, _Key.Key_Enter):
            self._draw_to(self._cell, self.tool)
        elif key in (_Key.Key_Delete, _Key.Key_Backspace):
            self._draw_to(self._cell, "Erase")
        elif _Key.Key_1 <= key <= _Key.Key_9:
            self.tile_picked.emit(key - _Key.Key_1)
        else:
            event.ignore()
            return
        x, y = self._cell
        self.setAccessibleDescription(
            f"Column {x + 1}, row {y + 1}: {self._tile(self._rows[y][x]).name}"
        )
        self.update()
        self.drawn.emit(self._rows)

    def _tile(self, symbol: str) -> Tile:
        return self._legend.get(symbol) or Tile(symbol, "Unknown tile", "", is_single=False)

    def _inside(self, cell: Cell) -> Cell:
        return min(max(cell[0], 0), len(self._rows[0]) - 1), min(
            max(cell[1], 0), len(self._rows) - 1
        )

    def _cell_at(self, point: QPoint) -> Cell:
        return self._inside((point.x() // self._side, point.y() // self._side))

    def _draw_to(self, cell: Cell, tool: Tool) -> None:
        rows, empty = self._rows, next(iter(self._legend))
        symbol = empty if tool == "Erase" else self.symbol
        if self._tile(symbol).is_single:
            self._rows = moved(rows, cell, symbol, empty)
        else:
            cells = area_at(rows, cell) if tool == "Fill" else line_between(self._cell, cell)
            self._rows = painted(rows, cells, symbol)
        self._cell = cell
        self.update()
