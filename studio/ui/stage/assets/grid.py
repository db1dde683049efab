"""The tiles of the Assets tab. Only those in sight cost anything."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import (
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    QRect,
    QSize,
    QStringListModel,
    Qt,
    Signal,
)
from PySide6.QtGui import QImage, QKeyEvent, QPainter, QPen, QResizeEvent
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from studio.base.sizes import size_words
from studio.ui.stage.assets.previews import AssetPreview, AssetPreviews
from studio.ui.widgets.glyphs import paint_glyph
from studio.ui.widgets.theme import colour, control_pixels
from studio.workspace.assets.formats import ending_of
from studio.workspace.assets.inventory import Asset
from studio.workspace.assets.names import printable

_TILE, _PICTURE = QSize(126, 134), QSize(104, 72)
_GAP, _SCROLL_BAR = 4, 12
_GLYPHS = {"picture": "image", "sound": "music-notes", "font": "text-aa", "video": "film-strip"}

_Caption = Callable[[Asset, AssetPreview | None], tuple[str, bool]]


def caption(asset: Asset, preview: AssetPreview | None) -> tuple[str, bool]:
    """Return the line below an asset's name, and whether it is a warning."""
    if preview and preview.facts.unusable:
        return "Wrong format", True
    if preview and preview.is_damaged:
        return "Can’t be opened", True
    plain = f"{ending_of(asset.name).upper()} · {size_words(asset.size)}"
    return (preview and preview.facts.extent) or plain, False


class AssetGrid(QListView):
    pressed_on = Signal(object)
    """An asset was clicked, or had Space pressed on it."""
    use_wanted = Signal()
    remove_wanted = Signal()
    rename_wanted = Signal()

    def __init__(self, previews: AssetPreviews, caption: _Caption = caption) -> None:
        super().__init__()
        self.previews, self.caption = previews, caption
        self.assets: Sequence[Asset] = ()
        self.tile = _TILE
        self._names = QStringListModel(self)
        self.setModel(self._names)
        self.setItemDelegate(_Tiles(self))
        self.setAccessibleName("The game’s assets")
        self.setProperty("kind", "tiles")
        self.setViewMode(QListView.ViewMode.IconMode)
        self.setMovement(QListView.Movement.Static)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setUniformItemSizes(True)
        self.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        self.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.clicked.connect(lambda index: self.pressed_on.emit(self.assets[index.row()]))
        self.verticalScrollBar().valueChanged.connect(self._look_afresh)
        previews.changed.connect(self.viewport().update)

    @property
    def chosen(self) -> list[Asset]:
        selection = self.selectionModel().selection()
        runs = sorted(
            (run.top(), run.bottom()) for run in map(selection.at, range(selection.size()))
        )
        return [asset for first, last in runs for asset in self.assets[first : last + 1]]

    def show_assets(self, assets: Sequence[Asset]) -> None:
        """Show these assets, and keep the selection and the scroll position."""
        paths = [asset.path for asset in assets]
        if paths == [asset.path for asset in self.assets]:
            self.assets = assets
        else:
            chosen, scrolled = {each.path for each in self.chosen}, self.verticalScrollBar().value()
            self.clearSelection()
            self.assets = assets
            self._names.setStringList([p if p.isprintable() else printable(p) for p in paths])
            self.doItemsLayout()
            self._choose([row for row, path in enumerate(paths) if path in chosen])
            self.verticalScrollBar().setValue(scrolled)
        self._look_afresh()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self.remove_wanted.emit()
        elif event.key() == Qt.Key.Key_F2:
            self.rename_wanted.emit()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.use_wanted.emit()
        elif event.key() == Qt.Key.Key_Space and self.currentIndex().isValid():
            self.selectionModel().select(
                self.currentIndex(), QItemSelectionModel.SelectionFlag.Select
            )
            self.pressed_on.emit(self.assets[self.currentIndex().row()])
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        room = self.width() - _SCROLL_BAR
        self.tile = QSize(room // max(1, room // _TILE.width()), _TILE.height())
        self.setGridSize(self.tile)
        super().resizeEvent(event)

    def _choose(self, rows: list[int]) -> None:
        among, selection = set(rows), QItemSelection()
        firsts = (row for row in rows if row - 1 not in among)
        lasts = (row for row in rows if row + 1 not in among)
        for first, last in zip(firsts, lasts, strict=True):
            selection.select(self._names.index(first), self._names.index(last))
        self.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.Select)

    def _look_afresh(self) -> None:
        self.previews.forget_wanted()
        self.viewport().update()


class _Tiles(QStyledItemDelegate):
    def __init__(self, grid: AssetGrid) -> None:
        super().__init__(grid)
        self._grid = grid

    def sizeHint(
        self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> QSize:
        return self._grid.tile

    def paint(
        self,
        painter: QPainter,
        option: QStyleOptionViewItem,
        index: QModelIndex | QPersistentModelIndex,
    ) -> None:
        grid, asset = self._grid, self._grid.assets[index.row()]
        preview = grid.previews.want(asset, _PICTURE, grid.devicePixelRatioF())
        card = option.rect.adjusted(1, 1, -2 * _GAP, -2 * _GAP)
        well = QRect(card.left() + 5, card.top() + 5, card.width() - 10, _PICTURE.height() + 6)
        edge = "muted" if option.state & QStyle.StateFlag.State_HasFocus else "line"
        is_chosen = option.state & QStyle.StateFlag.State_Selected
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(colour("accent" if is_chosen else edge), 2 if is_chosen else 1))
        painter.setBrush(colour("panel"))
        painter.drawRoundedRect(card, 10, 10)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour("raised"))
        painter.drawRoundedRect(well, 6, 6)
        if preview:
            self._paint_preview(painter, well, asset, preview)
        detail, is_warning = grid.caption(asset, preview)
        line = QRect(well.left() + 3, well.bottom() + 5, well.width() - 6, 18)
        _write(painter, line, printable(asset.name), "text")
        _write(painter, line.translated(0, 17), detail, "warning" if is_warning else "muted")
        painter.restore()

    def _paint_preview(
        self, painter: QPainter, well: QRect, asset: Asset, preview: AssetPreview
    ) -> None:
        is_playing = asset == self._grid.previews.playing
        is_bad = preview.is_damaged or bool(preview.facts.unusable)
        if image := preview.image:
            if asset.kind != "picture":
                token = "accent" if is_playing else "muted" if asset.kind == "sound" else "text"
                image = _tinted(image, token)
            painter.drawImage(_centred(well, _PICTURE).topLeft(), image)
        elif asset.kind != "sound" or is_bad:
            glyph = "warning" if is_bad else _GLYPHS[asset.kind]
            _draw_glyph(painter, _centred(well, QSize(28, 28)), glyph, "muted")
        if asset.kind == "sound" and not is_bad:
            painter.setBrush(colour("panel"))
            painter.drawEllipse(_centred(well, QSize(30, 30)))
            glyph = "stop-fill" if is_playing else "play-fill"
            _draw_glyph(painter, _centred(well, QSize(14, 14)), glyph, "text")


def _centred(within: QRect, size: QSize) -> QRect:
    middle = Qt.AlignmentFlag.AlignCenter
    return QStyle.alignedRect(Qt.LayoutDirection.LeftToRight, middle, size, within)


def _tinted(image: QImage, token: str) -> QImage:
    tinted = image.copy()
    with QPainter(tinted) as painter:
        painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_SourceIn)
        painter.fillRect(tinted.rect(), colour(token))
    return tinted


def _draw_glyph(painter: QPainter, where: QRect, glyph: str, token: str) -> None:
    paint_glyph(painter, where, glyph, colour(token))


def _write(painter: QPainter, line: QRect, text: str, token: str) -> None:
    font = painter.font()
    font.setPixelSize(control_pixels(12))
    painter.setFont(font)
    painter.setPen(colour(token))
    short = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, line.width())
    painter.drawText(line, Qt.AlignmentFlag.AlignVCenter, short)
