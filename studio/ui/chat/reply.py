"""A reply in Markdown. As it grows only its end is laid out again, so a long one stays fluid."""

import functools
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from PySide6.QtGui import QTextCursor

from studio.ui.widgets.text_block import TextBlock

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_OPEN_BLOCKS = 2  # The rest of a line can still join the last block to the one before it.
_BETWEEN_BLOCKS = re.compile(r"(</(?:p|h\d|[ou]l|pre|table|blockquote)>)\n")  # Qt shows a space.


@functools.cache
def _markdown() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # Markup, pictures and links stay as they were typed, so a reply cannot fake a button.
    parser = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable("table")
    return parser.disable(["image", "link", "autolink", "reference"])


class ReplyText(TextBlock):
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
            self._add(_markdown().parse(text))
            return
        self._text, rest = text, text[len(self._settled) :]
        tokens = _markdown().parse(rest)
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

    def _add(self, tokens: Sequence["Token"]) -> None:
        html = _markdown().renderer.render(tokens, _markdown().options, {})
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
