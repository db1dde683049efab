"""A line that says how the last step went, with Undo if it can be taken back."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from studio.base.errors import StudioError
from studio.ui.widgets.basic import button, restyle, row
from studio.ui.widgets.text_block import TextBlock

Undo = Callable[[], object]


class StatusLine(QWidget):
    def __init__(self, kind: str) -> None:
        super().__init__()
        self.undo: Undo | None = None
        self._words, self._button = TextBlock("Status", kind=kind), button("Undo", self._on_undo)
        self._button.setProperty("compact", True)
        parts = row(self._words, self._button)
        parts.setStretch(0, 1)
        self.setLayout(parts)
        self.hide()

    def say(self, text: str, tone: str = "", undo: Undo | None = None) -> None:
        """Show a text in place of the last. Empty text hides the line."""
        self.undo = undo
        self._words.setPlainText(text)
        restyle(self._words, tone=tone)
        self._button.setVisible(undo is not None)
        self.setVisible(bool(text))

    def _on_undo(self) -> None:
        if undo := self.undo:
            try:
                undo()
            except StudioError as error:
                self.say(str(error), "bad", undo)
            else:
                self.say("Undone.")
