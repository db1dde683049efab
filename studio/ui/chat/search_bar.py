"""Finds words in the chat, newest first. Earlier turns are drawn once the search gets to them."""

import asyncio
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QKeyEvent, QTextCursor
from PySide6.QtWidgets import QBoxLayout, QFrame, QLayout, QLineEdit, QTextEdit, QWidget
from shiboken6 import isValid

from studio.base.records import events
from studio.chat.next_steps import split_reply
from studio.ui.chat.chat_pane import ChatPane
from studio.ui.chat.chat_view import ChatView
from studio.ui.widgets.basic import icon_button, label, row
from studio.ui.widgets.operations import Operations
from studio.ui.widgets.text_block import TextBlock
from studio.ui.widgets.theme import colour

_TYPING_MS = 150
_LAYOUT_SECONDS = 0.03  # New widgets are shown and measured over a few turns of the loop.
_SCROLLS = 3  # The place moves until they all are.
_MOST_MARKED = 1000  # Of the matches that are drawn.
_MARKDOWN = str.maketrans("", "", "*`")


class _Match(NamedTuple):
    block: TextBlock
    cursor: QTextCursor


def find_in_chat(pane: ChatPane, operations: Operations) -> None:
    """Open a pane's search bar, which is made the first time."""
    (pane.findChild(SearchBar) or SearchBar(pane, operations)).open()


class SearchBar(QFrame):
    def __init__(self, pane: ChatPane, operations: Operations) -> None:
        super().__init__()
        view, layout = pane.findChild(ChatView), pane.layout()
        assert view is not None
        assert isinstance(layout, QBoxLayout)
        self._pane, self._view, self._operations = pane, view, operations
        self._at = 0
        """The current match, counted from the end of the chat."""
        self._history: Sequence[events.Event] = ()
        self._work: asyncio.Task[object] | None = None

        self._field = QLineEdit(placeholderText="Find in the chat")
        self._field.setAccessibleName("Find in the chat")
        self._field.setProperty("small", True)
        self._field.setAcceptDrops(False)
        self._field.installEventFilter(self)
        self._count = label(kind="small")
        earlier = icon_button("Earlier match", lambda: self._go(1), "caret-up")
        later = icon_button("Later match", lambda: self._go(-1), "caret-down")
        close = icon_button("Close the search", self._close, "x")
        self.setLayout(row(self._field, self._count, earlier, later, close, margins=(18, 0, 18, 8)))
        layout.insertWidget(layout.indexOf(view), self)

        self._typed = QTimer(self, singleShot=True, interval=_TYPING_MS)
        self._typed.timeout.connect(lambda: self._go(0))
        self._field.textChanged.connect(self._start_over)
        pane.switched.connect(self._close)

    def open(self) -> None:
        was_hidden = self.isHidden()
        self._pane.show()
        self.show()
        self._field.setFocus()
        self._field.selectAll()
        if was_hidden:
            self._start_over()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent) or event.type() != QEvent.Type.KeyPress:
            return False
        way = -1 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1
        keys = {Qt.Key.Key_Return: way, Qt.Key.Key_Enter: way, Qt.Key.Key_F3: way}
        if step := {**keys, Qt.Key.Key_Up: 1, Qt.Key.Key_Down: -1}.get(Qt.Key(event.key())):
            self._go(step)
        return bool(step)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._close()
        else:
            super().keyPressEvent(event)

    def _close(self) -> None:
        if self.isHidden():
            return
        self._stop()
        self._history = ()
        self._mark([], None)
        self._pane.composer.setFocus()
        self.hide()

    def _start_over(self) -> None:
        self._stop()
        self._at = 0
        self._typed.start()

    def _stop(self) -> None:
        self._typed.stop()
        if self._work:
            self._work.cancel()

    def _go(self, step: int) -> None:
        self._at += 0 if self._typed.isActive() else step  # New words begin at the newest match.
        self._stop()
        self._work = self._operations.start(self._search(self._field.text()), self)

    async def _search(self, words: str) -> None:
        if not words.strip():
            self._mark([], None)
            self._count.clear()
            return
        chat = self._pane.chat
        if list(self._history[-1:]) != chat.history(turns=1)[-1:]:
            self._count.setText("Searching…")
            self._history = await chat.whole_history()
        drawn, undrawn = self._drawn(words), self._undrawn(words)
        self._at %= max(1, len(drawn) + undrawn)
        while self._at >= len(drawn) and undrawn:
            self._count.setText("Searching…")
            turns = self._view.turns
            self._view.earlier_wanted.emit()
            await asyncio.sleep(_LAYOUT_SECONDS)
            left = self._undrawn(words) if self._view.turns > turns else 0
            if left < undrawn:
                drawn, undrawn = self._drawn(words), left
        self._at = max(0, min(self._at, len(drawn) - 1))
        total = len(drawn) + undrawn
        self._count.setText(f"{total - self._at:,} of {total:,}" if drawn else "No matches")
        self._mark(drawn, current := drawn[self._at] if drawn else None)
        for _ in range(_SCROLLS):
            self._scroll_to(current)
            await asyncio.sleep(_LAYOUT_SECONDS)

    def _drawn(self, words: str) -> list[_Match]:
        """List the matches in the text on show, from the end of the chat."""
        matches = []
        for block in _blocks_in(self._view.widget()):
            cursor = QTextCursor(block.document())
            while not (cursor := block.document().find(words, cursor)).isNull():
                matches.append(_Match(block, cursor))
        return matches[::-1]

    def _undrawn(self, words: str) -> int:
        """Count the matches in the messages that come before the first turn on show."""
        history, count = self._history, 0
        starts = [at for at, each in enumerate(history) if isinstance(each, events.TurnStarted)]
        hidden = len(starts) - self._view.turns
        for event in history[: starts[hidden]] if 0 < hidden < len(starts) else ():
            if isinstance(event, events.AssistantMessage):
                count += (
                    split_reply(event.text)[0].translate(_MARKDOWN).lower().count(words.lower())
                )
            elif isinstance(event, events.UserMessage | events.Notice):
                count += event.text.lower().count(words.lower())
        return count

    def _mark(self, matches: Sequence[_Match], current: _Match | None) -> None:
        marks: dict[TextBlock, list[QTextEdit.ExtraSelection]] = {}
        first, faint = max(0, self._at - _MOST_MARKED // 2), colour("accent")
        faint.setAlpha(70)
        for match in matches[first : first + _MOST_MARKED]:
            mark = QTextEdit.ExtraSelection()
            mark.cursor = match.cursor
            mark.format.setBackground(colour("accent") if match is current else faint)
            if match is current:
                mark.format.setForeground(colour("on_accent"))
            marks.setdefault(match.block, []).append(mark)
        for block in self._view.findChildren(TextBlock):
            if block in marks or block.extraSelections():
                block.setExtraSelections(marks.get(block, []))

    def _scroll_to(self, match: _Match | None) -> None:
        if match and isValid(match.block) and (page := self._view.widget()):
            place = match.block.mapTo(page, match.block.cursorRect(match.cursor).center())
            self._view.release_anchor()
            self._view.ensureVisible(0, place.y(), 0, self._view.height() // 3)


def _blocks_in(part: QWidget | QLayout | None) -> Iterator[TextBlock]:
    """Yield the blocks of text that are on show, in reading order."""
    if isinstance(part, QLayout):
        for item in filter(None, map(part.itemAt, range(part.count()))):
            yield from _blocks_in(item.widget() or item.layout())
    elif isinstance(part, TextBlock):
        if part.isVisible():
            yield part
    elif part and part.isVisible():
        yield from _blocks_in(part.layout())
