"""Draws the Console's lines, a little at a time and only while they are on show."""

from PySide6.QtCore import QEvent, QPoint, Qt, QTimer, Signal
from PySide6.QtGui import (
    QKeyEvent,
    QMouseEvent,
    QShowEvent,
    QTextCharFormat,
    QTextCursor,
    QTextOption,
)
from PySide6.QtWidgets import QPlainTextEdit

from studio.chat.console.lines import MAX_ENTRIES, ConsoleEntry, Kind, Lines
from studio.chat.console.source_locations import SourceLocation, place_in
from studio.ui.widgets.theme import colour

_PAUSE_MS = 30
_BUDGET, _LINE_COST = 16_000, 50  # In characters, for one step of about 10 ms.
_TOKENS: dict[Kind, str] = {
    "warning": "warning",
    "blocked": "warning",
    "error": "bad",
    "failure": "bad",
    "command": "accent",
    "note": "muted",
}
_MARKS: dict[Kind, str] = {"warning": "Warning: ", "command": "$ "}
_EMPTY = "The game’s messages appear here, with any from getting it ready."


class ConsoleLines(QPlainTextEdit):
    place_chosen = Signal(str, int)
    """Gives the file and the line that a message names, after a click on them or Enter."""

    def __init__(self, lines: Lines) -> None:
        super().__init__(readOnly=True, tabChangesFocus=True, undoRedoEnabled=False)
        self._lines = lines
        self._words, self._problems_only = "", False
        self._last = self._last_times = 0
        self._soon = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._soon.timeout.connect(self._draw)
        # As in a terminal. Looking for the ends of words is slow in a long line that has none.
        self.setWordWrapMode(QTextOption.WrapMode.WrapAnywhere)
        self.setProperty("kind", "code")
        self.setAccessibleName("Console")
        self.setMaximumBlockCount(MAX_ENTRIES)
        self.setPlaceholderText(_EMPTY)
        keys = Qt.TextInteractionFlag.TextSelectableByKeyboard
        self.setTextInteractionFlags(self.textInteractionFlags() | keys)
        self.viewport().setMouseTracking(True)

    def all_text(self) -> str:
        """Return every line that passes the filter, also those that are not drawn yet."""
        return "\n".join(map(_text, self._lines.matching(self._words, self._problems_only)))

    def narrow(self, words: str, problems_only: bool) -> None:
        """Show only the lines that match the filter."""
        self._words, self._problems_only = words, problems_only
        self.setPlaceholderText("No line matches." if words or problems_only else _EMPTY)
        self.redraw()

    def redraw(self) -> None:
        self.clear()
        self._last = 0
        self.catch_up()

    def catch_up(self) -> None:
        """Draw the new lines soon."""
        if self.isVisible() and not self._soon.isActive():
            self._soon.start(_PAUSE_MS)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._soon.start(0)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and not self.document().isEmpty():
            self.redraw()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        shapes, place = Qt.CursorShape, self._place_at(event.position().toPoint())
        self.viewport().setCursor(shapes.PointingHandCursor if place else shapes.IBeamCursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        if event.button() == Qt.MouseButton.LeftButton and not self.textCursor().hasSelection():
            self._choose(self._place_at(event.position().toPoint()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._choose(place_in(self.textCursor().block().text()))
        else:
            super().keyPressEvent(event)

    def _place_at(self, point: QPoint) -> SourceLocation | None:
        cursor = self.cursorForPosition(point)
        is_link = cursor.charFormat().fontUnderline()
        return place_in(cursor.block().text()) if is_link else None

    def _choose(self, place: SourceLocation | None) -> None:
        if place:
            self.place_chosen.emit(place.file, place.line)

    def _draw(self) -> None:
        bar, cursor = self.verticalScrollBar(), QTextCursor(self.document())
        follows, budget = bar.value() == bar.maximum(), _BUDGET
        cursor.beginEditBlock()
        cursor.movePosition(QTextCursor.MoveOperation.End)
        for entry in self._lines.matching(self._words, self._problems_only, self._last):
            if budget < 0:
                self._soon.start(1)
                break
            if entry.serial == self._last:
                if entry.times == self._last_times:
                    continue
                keep = QTextCursor.MoveMode.KeepAnchor
                cursor.movePosition(QTextCursor.MoveOperation.StartOfBlock, keep)
            elif self._last:
                cursor.insertBlock()
            budget -= len(entry.text) + _LINE_COST
            look = QTextCharFormat()
            look.setForeground(colour(_TOKENS.get(entry.kind, "text")))
            # An entry stays one block, so that it can be replaced when it repeats.
            text = _text(entry).replace("\u2029", "\n").replace("\n", "\u2028")
            if place := place_in(text):
                link = QTextCharFormat(look)
                link.setFontUnderline(True)
                cursor.insertText(text[: place.start], look)
                cursor.insertText(text[place.start : place.end], link)
                text = text[place.end :]
            cursor.insertText(text, look)
            self._last, self._last_times = entry.serial, entry.times
        cursor.endEditBlock()
        if follows:
            bar.setValue(bar.maximum())


def _text(entry: ConsoleEntry) -> str:
    return f"{_MARKS.get(entry.kind, '')}{entry}"
