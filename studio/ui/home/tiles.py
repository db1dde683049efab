"""A game or a starter as a picture that can be clicked, and a grid of them."""

import asyncio
import contextlib
import zlib
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QPoint, QRectF, QSize, Qt
from PySide6.QtGui import (
    QColor,
    QContextMenuEvent,
    QFocusEvent,
    QImage,
    QKeyEvent,
    QPainter,
    QPainterPath,
    QPaintEvent,
    QPixmap,
)
from PySide6.QtWidgets import QGridLayout, QPushButton, QScrollArea, QSizePolicy, QWidget

from studio.ui.widgets.basic import STRETCH, OneLine, column, icon_button, restyle, row, set_tip
from studio.ui.widgets.operations import Operations

_PICTURE_HEIGHT, _WORDS_HEIGHT, _RADIUS = 104, 58, 11
_KEPT_WIDTH = 400  # Of a picture in memory: a tile's width at 200%.
_STEPS = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}


class Tile(QPushButton):
    def __init__(
        self,
        operations: Operations,
        on_click: Callable[[], object],
        picture_height: int = _PICTURE_HEIGHT,
        side_margins: tuple[int, int] = (12, 6),
        line: type[OneLine] = OneLine,
    ) -> None:
        super().__init__()
        self._operations, self._picture_height = operations, picture_height
        self._title, self._note = line(kind="strong"), line(kind="small")
        self._picture, self._saved_at = Path(), 0
        self._pixmap, self._is_stale = QPixmap(), False
        self._pop_up: Callable[[QPoint], object] | None = None
        self.last_stop: QWidget = self
        """The last widget of this tile that the Tab key reaches."""
        self.setProperty("kind", "tile")
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setFixedHeight(picture_height + _WORDS_HEIGHT)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._below = row(gap=0)
        self._below.addWidget(self._note, 1)
        margins = (side_margins[0], 0, side_margins[1], 11)
        self.setLayout(column(STRETCH, self._title, self._below, gap=2, margins=margins))
        self.clicked.connect(lambda: on_click())

    def offer_menu(self, pop_up: Callable[[QPoint], object]) -> None:
        self._pop_up = pop_up
        more = icon_button("More", lambda: pop_up(_below(more)), "dots-three-bold")
        more.setProperty("small", True)
        more.setIconSize(QSize(18, 18))
        self._below.addWidget(more)
        self.last_stop = more

    def describe(self, title: str, note: str, picture: Path, tone: str = "") -> None:
        self._title.setText(title)
        self._note.setText(note)
        self.setAccessibleName(title)
        self.setAccessibleDescription(note)
        set_tip(self, title)
        if self._pop_up:
            self.last_stop.setAccessibleName(f"More for {title}")
        if tone != (self._note.property("tone") or ""):
            restyle(self._note, tone=tone)
        with contextlib.suppress(OSError):
            if (saved_at := picture.stat().st_mtime_ns) != self._saved_at:
                self._picture, self._saved_at, self._is_stale = picture, saved_at, True
        self.update()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if self._pop_up:
            self._pop_up(event.globalPos())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        grid, key = self.parent(), Qt.Key(event.key())
        if key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.click()
        elif key in _STEPS and isinstance(grid, TileGrid):
            grid.step(self, *_STEPS[key])
        else:
            super().keyPressEvent(event)

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        area = self.parentWidget()
        while area and not isinstance(area, QScrollArea):
            area = area.parentWidget()
        if isinstance(area, QScrollArea) and event.reason() == Qt.FocusReason.ShortcutFocusReason:
            area.ensureWidgetVisible(self)

    async def _load(self) -> None:
        self._pixmap = QPixmap.fromImage(await asyncio.to_thread(_read, self._picture))
        if self._pixmap.isNull():
            self._saved_at = 0
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self._is_stale:  # Read only once it is in sight.
            self._is_stale = False
            self._operations.start(self._load(), self)
        area = QRectF(1, 1, self.width() - 2, self._picture_height)
        outline = QPainterPath()
        outline.addRoundedRect(area.adjusted(0, 0, 0, _RADIUS), _RADIUS, _RADIUS)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setClipPath(outline)
            if not self._pixmap.isNull():
                self._paint_picture(painter, area, self._pixmap)
            elif not self._saved_at:
                self._paint_initial(painter, area)

    def _paint_picture(self, painter: QPainter, area: QRectF, pixmap: QPixmap) -> None:
        size = (area.size() * self.devicePixelRatioF()).toSize()
        cover = Qt.AspectRatioMode.KeepAspectRatioByExpanding
        scaled = pixmap.scaled(size, cover, Qt.TransformationMode.SmoothTransformation)
        part = QRectF(0, 0, size.width(), size.height())
        part.moveCenter(QRectF(scaled.rect()).center())
        painter.drawPixmap(area, scaled, part)

    def _paint_initial(self, painter: QPainter, area: QRectF) -> None:
        hue = zlib.crc32(self._title.text().encode()) % 360
        painter.fillRect(area, QColor.fromHsl(hue, 90, 60))
        font = painter.font()
        font.setPixelSize(44)
        font.setBold(True)
        painter.setFont(font)
        painter.setPen(QColor.fromHsl(hue, 150, 170))
        painter.drawText(area, Qt.AlignmentFlag.AlignCenter, self._title.text()[:1].upper())


def _read(path: Path) -> QImage:
    picture = QImage()
    with contextlib.suppress(OSError):
        picture = QImage.fromData(path.read_bytes())
    if picture.width() > _KEPT_WIDTH:
        return picture.scaledToWidth(_KEPT_WIDTH, Qt.TransformationMode.SmoothTransformation)
    return picture


def _below(widget: QWidget) -> QPoint:
    return widget.mapToGlobal(widget.rect().bottomLeft())


class TileGrid(QWidget):
    def __init__(self, columns: int = 5, gap: int = 16) -> None:
        super().__init__()
        self._columns = columns
        self._tiles: list[Tile] = []
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(gap)
        for index in range(columns):  # Blanks keep a short row's tiles in size.
            self._grid.setColumnStretch(index, 1)
            self._grid.addWidget(QWidget(), 0, index)

    def set_tiles(self, tiles: list[Tile], after: QWidget) -> None:
        """Show these tiles, next after `after` in the Tab order.

        One that is here keeps its focus.
        """
        if tiles == self._tiles:
            return
        for tile in self._tiles:
            self._grid.removeWidget(tile)
            if tile not in tiles:
                tile.hide()
                tile.deleteLater()
        self._tiles = tiles
        for index, tile in enumerate(tiles):
            self._grid.addWidget(tile, *divmod(index, self._columns))
            tile.show()
            for stop in dict.fromkeys((tile, tile.last_stop)):
                if after.window() is stop.window():
                    self.setTabOrder(after, after := stop)

    def step(self, tile: Tile, right: int, down: int) -> None:
        """Move the focus so many places from `tile`, if there is a tile there."""
        index = self._tiles.index(tile) + right + down * self._columns
        if 0 <= index < len(self._tiles):
            self._tiles[index].setFocus(Qt.FocusReason.ShortcutFocusReason)
