"""The files that one checkpoint changed, and how."""

import asyncio
from collections.abc import Coroutine
from typing import Any

from PySide6.QtCore import QBuffer, QEvent, QRect, QSize, QStringListModel, Qt, Signal
from PySide6.QtGui import (
    QImage,
    QImageReader,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
    QTextOption,
)
from PySide6.QtWidgets import QBoxLayout, QListView, QWidget

from studio.base.errors import StudioError
from studio.base.text import one_line, whole_text
from studio.games.checkpoints import TimelineEntry
from studio.games.checkpoints.diff import Change, Difference, DiffLine
from studio.runtimes.detect import checkpoints_of
from studio.ui.widgets.basic import STRETCH, OneLine, button, code_box, column, frame, row
from studio.ui.widgets.confirm import confirm
from studio.ui.widgets.operations import Operations
from studio.ui.widgets.theme import colour
from studio.workspace.assets.whole_file import put_file
from studio.workspace.workspace import Workspace

_WIDE, _LIST_WIDTH, _ROWS = 720, 230, 3
_LINES_AT_ONCE = 200
_LONG_LINE = 240
_LONGEST_SIDE = 1024
_MAX_PIXELS = 50_000_000
_TONES = {"+": "good", "-": "bad"}


def _decoded(data: bytes) -> tuple[QImage, QSize]:
    """Decode a picture at a bounded size. Return it, null if too large, and its true size."""
    source = QBuffer()
    source.setData(data)
    reader = QImageReader(source)
    size = reader.size()
    if not 0 < size.width() * size.height() <= _MAX_PIXELS or size.isEmpty():
        return QImage(), size
    if max(size.width(), size.height()) > _LONGEST_SIDE:
        fit = Qt.AspectRatioMode.KeepAspectRatio
        reader.setScaledSize(size.scaled(_LONGEST_SIDE, _LONGEST_SIDE, fit))
    return reader.read(), size


class _Picture(QWidget):
    def __init__(self, name: str) -> None:
        super().__init__()
        self._name, self._image = name, QImage()

    def set_image(self, image: QImage, size: QSize) -> None:
        self._image = image
        about = "cannot be shown" if image.isNull() else f"{size.width()} × {size.height()}"
        self.setAccessibleName(f"{self._name}: {about}")
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        room = self.rect().adjusted(0, 24, 0, 0)
        with QPainter(self) as painter:
            painter.setPen(colour("muted"))
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignHCenter, self.accessibleName())
            if not self._image.isNull():
                own, place = self._image.size(), QRect()
                fitted = own.scaled(room.size(), Qt.AspectRatioMode.KeepAspectRatio)
                times = min(fitted.width() // own.width(), 8)  # A sprite stays crisp.
                place.setSize(own * times if times else fitted)
                place.moveCenter(room.center())
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, not times)
                painter.drawImage(place, self._image)


class ChangedFiles(QWidget):
    brought_back = Signal()

    def __init__(self, workspace: Workspace, operations: Operations) -> None:
        super().__init__()
        self._workspace, self._operations = workspace, operations
        self._checkpoints, self._mask = checkpoints_of(workspace.game), workspace.access.mask
        self._changes: list[Change] = []
        self._work: asyncio.Task[object] | None = None
        self._names = QStringListModel(self)
        self._list = QListView(uniformItemSizes=True)
        self._list.setModel(self._names)
        self._list.setAccessibleName("Changed files")
        self._list.setProperty("kind", "files")
        self._list.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self._list.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self._list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._summary, self._lines = OneLine(kind="small"), code_box("What changed")
        self._lines.setUndoRedoEnabled(False)
        self._sides = (_Picture("Before"), _Picture("After"))
        self._pictures = frame("card", row(*self._sides, margins=(10,) * 4))
        self._pictures.hide()
        self._bring = button("Bring back this file", self._on_bring, "chip")
        self._bring.hide()
        detail = column(row(self._summary, STRETCH, self._bring), gap=4)
        for body in (self._lines, self._pictures):
            detail.addWidget(body, 1)
        self._layout = column(self._list, detail)
        self._layout.setStretch(1, 1)
        self.setLayout(self._layout)
        self._list.selectionModel().currentChanged.connect(self._on_file)

    def show_moment(self, moment: TimelineEntry) -> None:
        self._changes = []  # So a click on the old list cannot cut in.
        self._start(self._list_files(moment))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def changeEvent(self, event: QEvent) -> None:
        is_idle = self._work is not None and self._work.done()
        if event.type() == QEvent.Type.PaletteChange and is_idle:
            self._on_file()

    def _arrange(self) -> None:
        is_wide, ways = self.width() >= _WIDE, QBoxLayout.Direction
        self._layout.setDirection(ways.LeftToRight if is_wide else ways.TopToBottom)
        rows = min(len(self._changes), _ROWS + 0.5)  # Half a row shows that there are more.
        low = int(rows * self._list.sizeHintForRow(0)) + 2 * self._list.frameWidth()
        self._list.setFixedSize(*((_LIST_WIDTH, self.height()) if is_wide else (self.width(), low)))
        self._list.setMinimumSize(_LIST_WIDTH, 0 if is_wide else low)
        self._list.setVisible(bool(self._changes))

    def _start(self, work: Coroutine[Any, Any, None]) -> None:
        if self._work and self._work is not asyncio.current_task():
            self._work.cancel()
        self._work = self._operations.start(work, self)

    async def _list_files(self, moment: TimelineEntry) -> None:
        def read() -> tuple[list[Change], list[str]]:
            changes = self._checkpoints.changes(moment)
            return changes, [f"{c.what}   {one_line(whole_text(c.path))}" for c in changes]

        try:
            self._changes, names = await asyncio.to_thread(read)
            nothing = "No file differs from the version before."
        except StudioError as error:
            self._changes, names, nothing = [], [], str(error)
        self._names.setStringList(names)
        self._arrange()
        if names:
            self._list.setCurrentIndex(self._names.index(0))
        else:
            self._present(Difference(nothing))

    def _on_file(self) -> None:
        if self._changes and (index := self._list.currentIndex()).isValid():
            self._start(self._compare(self._changes[index.row()]))

    async def _compare(self, change: Change) -> None:
        try:
            found = await asyncio.to_thread(self._checkpoints.compare, change, self._mask)
        except StudioError as error:
            found = Difference(str(error))
        for side, data in zip(self._sides, found.pictures or (), strict=False):
            side.set_image(*await asyncio.to_thread(_decoded, data))
            side.setVisible(bool(data))
        self._present(found)
        width = len(str(max((line.number for line in found.lines), default=0)))
        for start in range(0, len(found.lines), _LINES_AT_ONCE):
            self._append(found.lines[start : start + _LINES_AT_ONCE], width)
            await asyncio.sleep(0.001)

    def _chosen_file(self) -> Change | None:
        """Return the chosen change, if it has a version of an ordinary file to bring back."""
        index = self._list.currentIndex()
        change = self._changes[index.row()] if self._changes and index.isValid() else None
        version = change and (change.new or change.old)
        return change if version and version.kind == "file" else None

    def _on_bring(self) -> None:
        if change := self._chosen_file():
            self._operations.start(self._bring_back(change), self)

    async def _bring_back(self, change: Change) -> None:
        version, name = change.new or change.old, one_line(whole_text(change.path))
        assert version is not None
        about = (
            f"{name} becomes what it was {'in' if change.new else 'before'} this checkpoint. "
            "No other file changes, and what it holds now stays in Changes."
        )
        if await confirm(self.window(), "Bring back this file?", about, "Bring it back"):
            data = await asyncio.to_thread(self._checkpoints.read, version)
            label = f"You brought back {name}"
            await put_file(self._workspace, label, change.path, data, version.mode)
            self.brought_back.emit()

    def _present(self, found: Difference) -> None:
        self._bring.setVisible(self._chosen_file() is not None)
        has_body = bool(found.lines or found.pictures)
        self._summary.setText(found.summary)
        self._summary.setVisible(has_body)
        self._lines.clear()
        is_minified = any(len(line.text) > _LONG_LINE for line in found.lines)
        modes = QTextOption.WrapMode
        self._lines.setWordWrapMode(modes.WrapAnywhere if is_minified else modes.NoWrap)
        self._lines.setPlaceholderText("" if has_body else found.summary)
        self._lines.setVisible(not found.pictures)
        self._pictures.setVisible(bool(found.pictures))

    def _append(self, lines: tuple[DiffLine, ...], width: int) -> None:
        document = self._lines.document()
        cursor, faint, is_first = QTextCursor(document), QTextCharFormat(), document.isEmpty()
        faint.setForeground(colour("muted"))
        cursor.beginEditBlock()
        cursor.movePosition(QTextCursor.MoveOperation.End)
        for line in lines:
            block, words = QTextBlockFormat(), QTextCharFormat()
            tint = colour(_TONES.get(line.sign, "text"))
            words.setForeground(tint)
            if line.sign in _TONES:
                tint.setAlpha(24)
                block.setBackground(tint)
            (cursor.setBlockFormat if is_first else cursor.insertBlock)(block)
            is_first = False
            cursor.insertText(f"{line.number or '⋯':>{width}} ", faint)
            cursor.insertText(f"{line.sign} {line.text.expandtabs(2)}", words)
        cursor.endEditBlock()
        if document.blockCount() <= _LINES_AT_ONCE:
            self._lines.moveCursor(QTextCursor.MoveOperation.Start)
