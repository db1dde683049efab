"""Colours the lines that are on show, in steps too short to hold up typing.

QSyntaxHighlighter would colour every line of a file before showing the first.
"""

import time
from collections.abc import Iterator

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtGui import QTextLayout

from studio.ui.stage.files.editor import CodeEditor
from studio.ui.widgets.theme import colour
from studio.workspace.editing.syntax import Kind, Line, Syntax

_TOKENS: dict[Kind, str] = {
    "comment": "muted",
    "keyword": "accent",
    "string": "good",
    "number": "bad",
    "name": "code_name",
}
_STEP_SECONDS = 0.006
_LOOK_BACK = 200  # Lines above an edit, in which to find one to read on from.
_SETTLE_MS = 1500  # An edit can change what the lines above it mean, so all is then read again.


class Highlighter(QObject):
    def __init__(self, editor: CodeEditor, syntax: Syntax) -> None:
        super().__init__(editor)
        self._editor, self._syntax = editor, syntax
        self._lines: list[Line] = []
        self._reading: Iterator[Line] | None = None
        self._theme = 0
        self._soon = QTimer(self, singleShot=True, interval=1)
        self._soon.timeout.connect(self._step)
        self._settled = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._settled.timeout.connect(lambda: self._read_from(0))
        editor.document().contentsChange.connect(self._on_change)
        editor.verticalScrollBar().valueChanged.connect(lambda: self._soon.start())
        editor.installEventFilter(self)
        self._soon.start()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.Resize, QEvent.Type.Show):
            self._theme += event.type() == QEvent.Type.PaletteChange
            self._soon.start()
        return False

    def _on_change(self, position: int, _removed: int, _added: int) -> None:
        document = self._editor.document()
        edited = min(document.findBlock(position).blockNumber(), len(self._lines))
        start = least = max(edited - _LOOK_BACK, 0) if self._syntax.can_resume else 0
        for number in range(edited, least, -1) if self._syntax.can_resume else ():
            if self._lines[number - 1].ends_plainly:
                start = number
                if document.findBlockByNumber(number).text()[:1].isalpha():  # Not inside a block.
                    break
        self._read_from(start)
        if start:
            self._settled.start()

    def _read_from(self, number: int) -> None:
        del self._lines[number:]
        self._reading = None
        self._soon.start()

    def _step(self) -> None:
        editor, ends = self._editor, time.perf_counter() + _STEP_SECONDS
        blocks = [block for block, _ in editor.blocks_in_sight()]
        if not blocks or not editor.isVisible():
            return
        if self._reading is None:
            self._reading = self._syntax.lines(editor.text().split("\n", len(self._lines))[-1])
        while len(self._lines) <= blocks[-1].blockNumber():
            self._lines.append(next(self._reading, Line((), True)))
            if time.perf_counter() > ends:
                self._soon.start()
                return
        for block in blocks:
            spans = self._lines[block.blockNumber()].spans
            if (
                look := hash((spans, self._theme, block.revision())) & 0xFFFFFFF
            ) != block.userState():
                block.setUserState(look)
                block.layout().setFormats([_format(*each) for each in spans])
                editor.document().markContentsDirty(block.position(), block.length())


def _format(start: int, length: int, kind: Kind) -> QTextLayout.FormatRange:
    made = QTextLayout.FormatRange()
    made.start, made.length = start, length
    made.format.setForeground(colour(_TOKENS[kind]))
    return made
