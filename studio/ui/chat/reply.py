"""A reply in Markdown. As it grows only its end is laid out again, so a long one stays fluid."""

import re
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QTextCursor
from PySide6.QtWidgets import QMenu

from studio.ui.chat.reply_markdown import links_in, reply_parser
from studio.ui.widgets.text_block import TextBlock

if TYPE_CHECKING:
    from markdown_it.token import Token

_WITH_LINKS = Qt.FocusPolicy.StrongFocus
_OPEN_BLOCKS = 2  # The rest of a line can still join the last block to the one before it.
_BETWEEN_BLOCKS = re.compile(r"(</(?:p|h\d|[ou]l|pre|table|blockquote)>)\n")  # Qt shows a space.


class ReplyText(TextBlock):
    link_chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__("Reply")
        self.setUndoRedoEnabled(False)
        self._text = ""
        self._settled, self._settled_end = "", 0
        """The text that nothing later can change, and where it ends in the document."""

    def set_markdown(self, text: str) -> None:
        text = re.sub(r"\r\n?", "\n", text)
        if text == self._text:
            return
        if not self._text or not text.startswith(self._text):
            self._text, self._settled, self._settled_end = text, "", 0
            self._add(reply_parser().parse(text))
            return
        self._text, rest = text, text[len(self._settled) :]
        tokens = reply_parser().parse(rest)
        index, line = _first_open(tokens)
        cursor = QTextCursor(self.document())
        if in_one_edit := bool(self._settled):
            cursor.beginEditBlock()
            cursor.setPosition(self._settled_end)
            cursor.movePosition(QTextCursor.MoveOperation.End, QTextCursor.MoveMode.KeepAnchor)
            cursor.removeSelectedText()
        if index:
            self._add(tokens[:index])
            self._settled += "\n".join(rest.split("\n")[:line]) + "\n"
            self._settled_end = self.document().characterCount() - 1
        self._add(tokens[index:])
        if in_one_edit:
            cursor.endEditBlock()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        is_on_link = bool(self.anchorAt(event.position().toPoint()))
        shape = Qt.CursorShape.PointingHandCursor if is_on_link else Qt.CursorShape.ArrowCursor
        self.viewport().setCursor(shape)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        is_click = event.button() == Qt.MouseButton.LeftButton
        link = self.anchorAt(event.position().toPoint())
        if is_click and link and not self.textCursor().hasSelection():
            self.link_chosen.emit(link)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """List the reply's links in a menu on Enter."""
        is_enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if not is_enter or not (links := links_in(reply_parser().parse(self._text))):
            super().keyPressEvent(event)
            return
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for link in links:
            short = self.fontMetrics().elidedText(link, Qt.TextElideMode.ElideRight, self.width())
            menu.addAction(short.replace("&", "&&"), partial(self.link_chosen.emit, link))
        menu.popup(self.mapToGlobal(self.rect().topLeft()))

    def changeEvent(self, event: QEvent) -> None:
        """Lay the links out again in a new theme, as they keep the colour that they came with."""
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and self.focusPolicy() == _WITH_LINKS:
            text, self._text = self._text, ""
            self.set_markdown(text)

    def _add(self, tokens: Sequence["Token"]) -> None:
        if links_in(tokens):
            self.setFocusPolicy(_WITH_LINKS)
            self.viewport().setMouseTracking(True)
        html = reply_parser().renderer.render(tokens, reply_parser().options, {})
        html = _BETWEEN_BLOCKS.sub(r"\1", html)
        if not self._settled:
            self.setHtml(html)
            return
        # Qt merges the first paragraph of what is inserted into the last that is there.
        cursor = QTextCursor(self.document())
        cursor.setPosition(self._settled_end)
        cursor.insertHtml(f"<p>.</p>{html}")
        cursor.setPosition(self._settled_end)
        cursor.deleteChar()


def _first_open(tokens: Sequence["Token"]) -> tuple[int, int]:
    """Find the first block that later text could change.

    Return its token's index and its line. Only a paragraph or a heading with text makes a clean
    joint.
    """
    starts = [(i, each.map[0]) for i, each in enumerate(tokens) if each.level == 0 and each.map]
    for index, line in reversed(starts[1 : len(starts) - _OPEN_BLOCKS + 1]):
        is_prose = tokens[index - 1].type in ("paragraph_close", "heading_close")
        if is_prose and re.search(r"\w", tokens[index - 2].content):
            return index, line
    return 0, 0
