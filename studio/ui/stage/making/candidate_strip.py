"""A row of a game's latest generated pictures, of which the creator chooses one."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon, QImage, QPainter, QPixmap
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from studio.pictures.finishing import THUMBNAIL_SIDE
from studio.ui.widgets.theme import colour
from studio.workspace.generated.candidates import Candidate

_SIDE = 108
_SQUARE = 16
_FRAME = 8


class CandidateStrip(QListWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Pictures made")
        self.setProperty("kind", "strip")
        self.setViewMode(QListWidget.ViewMode.IconMode)
        self.setMovement(QListWidget.Movement.Static)
        self.setWrapping(False)
        self.setIconSize(QSize(_SIDE, _SIDE))
        self.setHorizontalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFixedHeight(_SIDE + 26)
        self._latest_first: list[Candidate] = []

    @property
    def chosen(self) -> Candidate | None:
        return self._latest_first[self.row(items[0])] if (items := self.selectedItems()) else None

    def prepend(self, candidate: Candidate) -> None:
        icon = QIcon(_tile(candidate, is_chosen=False))
        icon.addPixmap(_tile(candidate, is_chosen=True), QIcon.Mode.Selected)
        item = QListWidgetItem(icon, "")
        item.setSizeHint(QSize(_SIDE + 10, _SIDE + 8))
        item.setData(Qt.ItemDataRole.AccessibleTextRole, f"{candidate.number}: {candidate.prompt}")
        self._latest_first.insert(0, candidate)
        self.insertItem(0, item)
        self.scrollToItem(item)


def _tile(candidate: Candidate, *, is_chosen: bool) -> QPixmap:
    """Draw a thumbnail on a checkerboard, which shows what is transparent."""
    side, pixels = THUMBNAIL_SIDE + 4 * _FRAME, candidate.picture.thumbnail
    tile = QPixmap(side, side)
    tile.fill(colour("accent" if is_chosen else "line"))
    edge = _FRAME if is_chosen else 2
    with QPainter(tile) as painter:
        painter.setClipRect(tile.rect().adjusted(edge, edge, -edge, -edge))
        for y in range(0, side, _SQUARE):
            for x in range(0, side, _SQUARE):
                shade = colour("raised" if (x + y) // _SQUARE % 2 else "line")
                painter.fillRect(x, y, _SQUARE, _SQUARE, shade)
        image = QImage(pixels, THUMBNAIL_SIDE, THUMBNAIL_SIDE, QImage.Format.Format_RGBA8888)
        painter.drawImage(2 * _FRAME, 2 * _FRAME, image)
    return tile
