"""The box in which a file is edited, with its line numbers."""

from collections.abc import Iterator

from PySide6.QtCore import QEvent, QMimeData, QRect, Qt, Signal
from PySide6.QtGui import (
    QKeyEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QTextBlock,
    QTextCursor,
    QTextFormat,
)
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit, QWidget

from studio.base.text import with_unix_line_ends
from studio.ui.widgets.theme import colour

_Move, _KEEP = QTextCursor.MoveOperation, QTextCursor.MoveMode.KeepAnchor
_BLOCK_END = "\u2029"
# Qt takes each of these for a line end. In the box, a code point that Unicode keeps for a
# program's own use stands in for it.
_STAND_INS = {"\u2028": "\ufde0", "\u2029": "\ufde1", "\ufdd0": "\ufde2", "\ufdd1": "\ufde3"}
_GUTTER_PADDING, _TAB_COLUMNS = 8, 4


def to_box(text: str) -> str:
    for real, stand_in in _STAND_INS.items():
        text = text.replace(real, stand_in)
    return text


def _from_box(text: str) -> str:
    text = text.replace(_BLOCK_END, "\n")
    for real, stand_in in _STAND_INS.items():
        text = text.replace(stand_in, real)
    return text


class CodeEditor(QPlainTextEdit):
    """Gives back every character that it was given. Tab indents; Escape and then Tab leaves."""

    edited = Signal()

    def __init__(self) -> None:
        super().__init__(lineWrapMode=QPlainTextEdit.LineWrapMode.NoWrap)
        self._gutter = _Gutter(self)
        self._indent = "  "
        self._is_loading = False
        self.setProperty("kind", "code")
        self.setAccessibleName("The file’s text")
        self.setAccessibleDescription("Tab indents. Escape and then Tab moves on.")
        self.blockCountChanged.connect(self._fit_gutter)
        self.updateRequest.connect(lambda: self._gutter.update())
        self.cursorPositionChanged.connect(self._mark_line)
        self.textChanged.connect(lambda: None if self._is_loading else self.edited.emit())

    def text(self) -> str:
        return _from_box(self.document().toRawText())  # Plain text has no no-break spaces.

    def load(self, text: str) -> None:
        line, top = self.textCursor().blockNumber() + 1, self.verticalScrollBar().value()
        self._is_loading = True
        self.setPlainText(to_box(text))
        self._is_loading = False
        self._indent = "\t" if "\n\t" in text else "  " if "\n  " in text else "    "
        self.go_to(line)
        self.verticalScrollBar().setValue(top)

    def replace(self, text: str) -> None:
        line, top = self.textCursor().blockNumber() + 1, self.verticalScrollBar().value()
        cursor = QTextCursor(self.document())
        cursor.select(QTextCursor.SelectionType.Document)
        cursor.insertText(to_box(text))
        self.go_to(line)
        self.verticalScrollBar().setValue(top)

    def go_to(self, line: int) -> None:
        number = min(max(line, 1), self.blockCount()) - 1
        self.setTextCursor(QTextCursor(self.document().findBlockByNumber(number)))
        self.centerCursor()
        self._mark_line()

    def selected_lines(self) -> tuple[int, list[str]]:
        """Return the first line's number, and each line that the selection touches."""
        blocks = self._selected_blocks()
        return blocks[0].blockNumber() + 1, [_from_box(each.text()) for each in blocks]

    def blocks_in_sight(self) -> Iterator[tuple[QTextBlock, int]]:
        """Yield each line that is on show, with the height of its top."""
        block = self.firstVisibleBlock()
        top = self.blockBoundingGeometry(block).translated(self.contentOffset()).top()
        while block.isValid() and top < self.viewport().height():
            yield block, round(top)
            top += self.blockBoundingRect(block).height()
            block = block.next()

    def createMimeDataFromSelection(self) -> QMimeData:
        copied = QMimeData()
        copied.setText(_from_box(self.textCursor().selectedText()))
        return copied

    def insertFromMimeData(self, source: QMimeData) -> None:
        self.insertPlainText(to_box(with_unix_line_ends(source.text())))
        self.ensureCursorVisible()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, leaves = event.key(), self.tabChangesFocus()
        if key != Qt.Key.Key_Shift:
            self.setTabChangesFocus(key == Qt.Key.Key_Escape)
        if self.isReadOnly():
            super().keyPressEvent(event)
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            cursor = self.textCursor()
            cursor.setPosition(cursor.selectionStart())
            before = cursor.block().text()[: cursor.positionInBlock()]
            self.insertPlainText("\n" + before.removesuffix(before.lstrip(" \t")))
            self.ensureCursorVisible()
        elif key in (Qt.Key.Key_Tab, Qt.Key.Key_Backtab) and not leaves:
            self._shift(is_back=key == Qt.Key.Key_Backtab)
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_gutter()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange:
            self.setTabStopDistance(self.fontMetrics().horizontalAdvance(" " * _TAB_COLUMNS))
            self._fit_gutter()
        elif event.type() == QEvent.Type.PaletteChange:
            self._mark_line()

    def _selected_blocks(self) -> list[QTextBlock]:
        cursor = self.textCursor()
        blocks = [self.document().findBlock(cursor.selectionStart())]
        while (block := blocks[-1].next()).isValid() and block.position() < cursor.selectionEnd():
            blocks.append(block)
        return blocks

    def _shift(self, *, is_back: bool) -> None:
        whole = self.textCursor()
        if not is_back and _BLOCK_END not in whole.selectedText():
            self.insertPlainText(self._indent)
            return
        whole.beginEditBlock()
        for block in self._selected_blocks():
            cursor, start = QTextCursor(block), block.text()[: len(self._indent)]
            if is_back:
                cursor.movePosition(
                    _Move.NextCharacter, _KEEP, len(start) - len(start.lstrip(" \t"))
                )
                cursor.removeSelectedText()
            elif start:
                cursor.insertText(self._indent)
        whole.endEditBlock()

    def _fit_gutter(self) -> None:
        digits = max(len(str(self.blockCount())), 2)
        width = self.fontMetrics().horizontalAdvance("9" * digits) + _GUTTER_PADDING
        if width != self.viewportMargins().left():
            self.setViewportMargins(width, 0, 0, 0)
        inside = self.viewport().geometry()
        self._gutter.setGeometry(inside.left() - width, inside.top(), width, inside.height())

    def _mark_line(self) -> None:
        mark = QTextEdit.ExtraSelection()
        mark.format.setBackground(colour("raised"))
        mark.format.setProperty(QTextFormat.Property.FullWidthSelection, True)
        mark.cursor = self.textCursor()
        mark.cursor.clearSelection()
        self.setExtraSelections([mark])


class _Gutter(QWidget):
    def __init__(self, editor: CodeEditor) -> None:
        super().__init__(editor)
        self._editor = editor

    def paintEvent(self, event: QPaintEvent) -> None:
        editor = self._editor
        current, height = editor.textCursor().blockNumber(), editor.fontMetrics().height()
        with QPainter(self) as painter:
            painter.setFont(editor.font())
            for block, top in editor.blocks_in_sight():
                painter.setPen(colour("text" if block.blockNumber() == current else "muted"))
                place = QRect(0, top, self.width() - _GUTTER_PADDING + 2, height)
                painter.drawText(place, Qt.AlignmentFlag.AlignRight, str(block.blockNumber() + 1))
