"""The checkpoints as a strip of pictures, newest first. Only those on show cost anything."""

import asyncio
import functools
import html
from collections import OrderedDict
from collections.abc import Callable
from datetime import datetime

from PySide6.QtCore import (
    QAbstractListModel,
    QBuffer,
    QModelIndex,
    QPersistentModelIndex,
    QRect,
    QRectF,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import QImage, QPainter, QPainterPath, QPen, QPixmap
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from studio.games.checkpoints import Checkpoint, Checkpoints, TimelineEntry
from studio.ui.widgets.operations import Operations
from studio.ui.widgets.theme import colour, control_pixels

Index = QModelIndex | QPersistentModelIndex

_PICTURE, _CELL = QSize(140, 80), QSize(152, 126)
_KEPT_WIDTH, _CACHED = 320, 200
_BROKEN = "Broken"
_ROOT = QModelIndex()
_Role = Qt.ItemDataRole


def title_of(checkpoint: Checkpoint) -> str:
    is_rewind = checkpoint.reason == "before_rewind"
    return "Before a rewind" if is_rewind else " ".join(checkpoint.label.split()) or "Saved by you"


def time_of(checkpoint: Checkpoint) -> str:
    when, now = datetime.fromisoformat(checkpoint.created).astimezone(), datetime.now().astimezone()
    day = f"{when.day} {when:%b}" + ("" if when.year == now.year else f" {when.year}")
    return f"{'Today' if when.date() == now.date() else day}, {when:%H:%M}"


def store_thumbnail(checkpoints: Checkpoints, content: str, picture: QImage) -> QImage:
    """Shrink a picture, store it for that content, and return the small one. It blocks."""
    small = picture.scaledToWidth(_KEPT_WIDTH, Qt.TransformationMode.SmoothTransformation)
    buffer = QBuffer()
    small.save(buffer, "JPEG", 85)  # type: ignore[call-overload]  # The stubs ask for bytes.
    checkpoints.pictures.keep(content, bytes(buffer.data().data()))
    return small


def _picture_of(checkpoints: Checkpoints, content: str) -> QImage:
    """Load a checkpoint's picture. The core cannot scale, so it is shrunk when first shown."""
    picture = QImage.fromData(checkpoints.pictures.of(content))
    return (
        store_thumbnail(checkpoints, content, picture) if picture.width() > _KEPT_WIDTH else picture
    )


class _MomentsModel(QAbstractListModel):
    def __init__(
        self,
        strip: QListView,
        checkpoints: Checkpoints,
        operations: Operations,
        is_broken: Callable[[str], bool],
    ) -> None:
        super().__init__(strip)
        self.is_broken = functools.cache(is_broken)
        self._strip, self._checkpoints, self._operations = strip, checkpoints, operations
        self.moments: list[TimelineEntry] = []
        self.pictures: OrderedDict[str, QPixmap] = OrderedDict()
        self._wanted: list[str] = []
        self._loading: asyncio.Task[object] | None = None

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.moments)

    def data(self, index: Index, role: int = _Role.DisplayRole) -> object:
        if role not in (_Role.DisplayRole, _Role.AccessibleTextRole, _Role.ToolTipRole):
            return None
        checkpoint = self.moments[index.row()].checkpoint
        words = f"{title_of(checkpoint)}, {time_of(checkpoint)}"
        words += ", broken" * self.is_broken(checkpoint.content)
        return f"<p>{html.escape(words)}</p>" if role == _Role.ToolTipRole else words

    def picture(self, content: str) -> QPixmap | None:
        """Return a content's picture, or start loading it and return None.

        It is null if there is none.
        """
        if content not in self.pictures and content not in self._wanted:
            self._wanted = [*self._wanted[-_CACHED // 4 :], content]
            if self._loading is None or self._loading.done():
                self._loading = self._operations.start(self._load(), self)
        return self.pictures.get(content)

    async def _load(self) -> None:
        while self._wanted:
            content = self._wanted.pop()
            found = await asyncio.to_thread(_picture_of, self._checkpoints, content)
            self.pictures[content] = QPixmap.fromImage(found)
            if len(self.pictures) > _CACHED:
                self.pictures.popitem(last=False)
            self._strip.viewport().update()


class _Cell(QStyledItemDelegate):
    def __init__(self, model: _MomentsModel) -> None:
        super().__init__(model)
        self._model = model

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return _CELL

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        checkpoint = self._model.moments[index.row()].checkpoint
        is_chosen = bool(option.state & QStyle.StateFlag.State_Selected)
        has_focus = bool(option.state & QStyle.StateFlag.State_HasFocus)
        box = QRect(option.rect.topLeft(), _PICTURE).translated(2, 2)
        outline, font = QPainterPath(), painter.font()
        outline.addRoundedRect(QRectF(box), 8, 8)
        font.setPixelSize(control_pixels(12))
        painter.save()
        painter.setFont(font)
        painter.setRenderHints(
            QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
        )
        painter.fillPath(outline, colour("raised"))
        if picture := self._model.picture(checkpoint.content):
            part = QRect()
            part.setSize(_PICTURE.scaled(picture.size(), Qt.AspectRatioMode.KeepAspectRatio))
            part.moveCenter(picture.rect().center())
            painter.save()
            painter.setClipPath(outline, Qt.ClipOperation.IntersectClip)
            painter.drawPixmap(box, picture, part)
            painter.restore()
        elif picture is not None:
            painter.setPen(colour("muted"))
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, "No picture")
        painter.strokePath(outline, QPen(colour("accent"), 3) if is_chosen else colour("line"))
        if self._model.is_broken(checkpoint.content):
            size = painter.fontMetrics().size(0, _BROKEN) + QSize(12, 4)
            badge = QRect(box.topLeft(), size).translated(5, 5)
            painter.setPen(colour("bad"))
            painter.setBrush(colour("panel"))
            painter.drawRoundedRect(badge, 5, 5)
            painter.drawText(badge, Qt.AlignmentFlag.AlignCenter, _BROKEN)
        lines = (
            (title_of(checkpoint), "accent" if has_focus else "text"),
            (time_of(checkpoint), "muted"),
        )
        for number, (text, token) in enumerate(lines):
            short = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, box.width())
            painter.setPen(colour(token))
            painter.drawText(box.left(), box.bottom() + 20 + 17 * number, short)
        painter.restore()


class CheckpointStrip(QListView):
    chosen = Signal()

    def __init__(
        self, checkpoints: Checkpoints, operations: Operations, is_broken: Callable[[str], bool]
    ) -> None:
        """`is_broken` says whether the play-test of a content found a fault."""
        super().__init__(uniformItemSizes=True, flow=QListView.Flow.LeftToRight)
        self._model = _MomentsModel(self, checkpoints, operations, is_broken)
        self.setModel(self._model)
        self.setItemDelegate(_Cell(self._model))
        self.setAccessibleName("Checkpoints")
        self.setProperty("kind", "strip")
        self.setHorizontalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFixedHeight(_CELL.height() + 10)
        self.selectionModel().currentChanged.connect(lambda: self.chosen.emit())

    @property
    def moment(self) -> TimelineEntry | None:
        index = self.currentIndex()
        return self._model.moments[index.row()] if index.isValid() else None

    def set_moments(self, moments: list[TimelineEntry]) -> None:
        """Show these checkpoints. The selection stays where it is, unless it was the newest."""
        model, before = self._model, self.moment
        model.is_broken.cache_clear()
        for content in [content for content, picture in model.pictures.items() if not picture]:
            del model.pictures[content]
        self.viewport().update()
        if moments != model.moments:
            place = (
                moments.index(before) if self.currentIndex().row() > 0 and before in moments else 0
            )
            scrolled = self.horizontalScrollBar().value()
            shift = (len(moments) - len(model.moments)) * _CELL.width() if scrolled else 0
            model.beginResetModel()
            model.moments = moments
            model.endResetModel()
            self.blockSignals(True)
            self.setCurrentIndex(model.index(place))
            self.blockSignals(False)
            if place:
                self.horizontalScrollBar().setValue(scrolled + shift)
            if self.moment != before:
                self.chosen.emit()

    def choose_newest(self) -> None:
        self.setCurrentIndex(self._model.index(0))
