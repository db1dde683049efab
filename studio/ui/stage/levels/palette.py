"""The list of a game's tiles, from which one is picked to paint with."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from studio.ui.chat.cards.playtest_text import shortened
from studio.ui.stage.levels.grid import paint_tile
from studio.workspace.levels.format import Tile

_SIDE, _LINE_HEIGHT, _LINES, _NAME_CHARACTERS = 16, 28, 2, 20


class TilePalette(QListWidget):
    def __init__(self) -> None:
        super().__init__()
        self._tiles: list[Tile] = []
        self.setAccessibleName("Tiles")
        self.setProperty("kind", "files")
        self.setProperty("picks", True)
        self.setFlow(QListWidget.Flow.LeftToRight)
        self.setWrapping(True)
        self.setSpacing(1)
        self.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.setIconSize(QSize(_SIDE, _SIDE))
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFixedHeight(_LINES * _LINE_HEIGHT + 10)

    @property
    def symbol(self) -> str:
        return self._tiles[max(self.currentRow(), 0)].symbol if self._tiles else ""

    def show_tiles(self, tiles: list[Tile]) -> None:
        if tiles == self._tiles:
            return
        symbols, picked = [each.symbol for each in tiles], self.symbol
        self.clear()
        self._tiles = tiles
        for number, tile in enumerate(tiles):
            picture = QPixmap(_SIDE * 2, _SIDE * 2)
            with QPainter(picture) as painter:
                font = self.font()
                font.setPixelSize(_SIDE + 4)
                painter.setFont(font)
                paint_tile(painter, picture.rect(), tile, is_empty=not number)
            icon = QIcon(picture)
            icon.addPixmap(picture, QIcon.Mode.Selected)
            self.addItem(QListWidgetItem(icon, shortened(tile.name, _NAME_CHARACTERS)))
        self.setCurrentRow(symbols.index(picked) if picked in symbols else min(1, len(tiles) - 1))
