"""A titled card of lines, each with its buttons."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from PySide6.QtWidgets import QFrame, QPushButton, QScrollArea, QWidget

from studio.ui.widgets.basic import (
    STRETCH,
    button,
    clear_layout,
    column,
    frame,
    label,
    row,
    small_button,
)
from studio.ui.widgets.text_block import TextBlock


class RowAction(NamedTuple):
    words: str
    run: Callable[[], object]
    name: str = ""
    """The name for a screen reader, if the words alone do not say what it acts on."""
    kind: str = ""


class SafetyRow(NamedTuple):
    """One line of a section, with its buttons."""

    title: str
    about: str
    actions: tuple[RowAction, ...] = ()
    subject: object = None
    """What the actions act on. A line is kept for as long as this and its words stay."""


class SafetySection(QWidget):
    def __init__(self, title: str, about: str = "", *, empty: str = "", tone: str = "") -> None:
        """Build the card. Without lines it shows `empty`, or hides if that is blank."""
        super().__init__()
        self._rows: dict[object, QFrame] = {}
        self._list, self._tools = column(gap=0), row(gap=12)
        self._tool_words: list[str] = []
        self._empty = label(empty, "muted", wrap=True)
        self._empty.setContentsMargins(0, 10, 0, 10)
        card = frame("card", column(self._empty, self._list, gap=0, margins=(14, 2, 12, 2)))
        card.setProperty("tone", tone)
        heading = row(label(title, "strong"), STRETCH, self._tools)
        notes = [label(about, "small", wrap=True)] if about else []
        self.setLayout(column(heading, *notes, 2, card, gap=4))
        self.hide()

    def show_lines(self, lines: Sequence[SafetyRow], tools: Sequence[RowAction] = ()) -> None:
        """Show these lines. One that stays keeps its widgets, and so the keyboard's focus."""
        wanted = {(each.title, each.about, each.subject): each for each in lines}
        for key in [each for each in self._rows if each not in wanted]:
            self._drop(self._rows.pop(key))
        for place, (key, line) in enumerate(wanted.items()):
            if key not in self._rows:
                self._rows[key] = _row(line)
            if self._list.indexOf(made := self._rows[key]) != place:
                self._list.insertWidget(place, made)
            made.findChildren(QFrame)[0].setVisible(place > 0)
        if (words := [each.words for each in tools]) != self._tool_words:
            self._tool_words = words
            clear_layout(self._tools)
            for tool in tools:
                self._tools.addWidget(small_button(tool.words, tool.run))
        self._empty.setVisible(not lines)
        self.setVisible(bool(lines or self._empty.text()))

    def _drop(self, line: QFrame) -> None:
        """Remove a line.

        The focus must not pass to the next one's button, which a held key would press.
        """
        if any(each.hasFocus() for each in line.findChildren(QPushButton)):
            above = self.parentWidget()
            while above and not isinstance(above, QScrollArea):
                above = above.parentWidget()
            (above or self).setFocus()
        self._list.removeWidget(line)
        line.hide()
        line.deleteLater()


def _row(line: SafetyRow) -> QFrame:
    words = (TextBlock("Name", line.title), TextBlock("About", line.about, "small"))
    parts = row(column(*words, gap=2), margins=(0, 9, 0, 9))
    parts.setStretch(0, 1)
    for action in line.actions:
        made = button(action.words, action.run, action.kind)
        made.setProperty("compact", True)
        made.setAccessibleName(action.name or action.words)
        parts.addWidget(made)
    return frame("", column(frame("rule", row()), parts, gap=0))
