"""The card that takes the game's place while the game cannot be shown."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QFrame, QLabel

from studio.ui.widgets.basic import STRETCH, busy_bar, button, column, label, row, set_caption

_PICTURE_WIDTH = 400


class Notice(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setProperty("kind", "card")
        self._picture = QLabel(scaledContents=True)
        self._picture.setAccessibleName("A picture of the starter")
        self._picture.setFixedSize(_PICTURE_WIDTH, _PICTURE_WIDTH * 9 // 16)
        self._headline = label(kind="title", wrap=True)
        self._advice = label(kind="muted", wrap=True)
        for words in (self._headline, self._advice):
            words.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._bar = busy_bar()
        self._bar.setFixedWidth(180)
        self._act: Callable[[], object] = lambda: None
        self._action = button("", lambda: self._act())
        picture, bar, action = (
            row(STRETCH, part, STRETCH) for part in (self._picture, self._bar, self._action)
        )
        parts = (STRETCH, picture, 6, self._headline, self._advice, 6, bar, action, STRETCH)
        self.setLayout(column(*parts, margins=(20, 0, 20, 0)))
        self.say("", "")

    def say(
        self,
        headline: str,
        advice: str,
        action: str = "",
        act: Callable[[], object] = lambda: None,
        picture: Path | None = None,
    ) -> None:
        """`picture` is decoded in this process, so it must be one of the studio's own."""
        self._picture.setPixmap(QPixmap(picture) if picture else QPixmap())
        self._picture.setVisible(not self._picture.pixmap().isNull())
        self._headline.setText(headline)
        self._act = act
        set_caption(self._action, action)
        self._show(advice, has_action=bool(action), is_busy=False)

    def show_busy(self) -> None:
        self._bar.show()

    def show_progress(self, text: str) -> None:
        """Put what is being done in the place of the advice and its button."""
        self._show(text, has_action=False, is_busy=True)

    def _show(self, advice: str, *, has_action: bool, is_busy: bool) -> None:
        self._advice.setText(advice)
        self._advice.setVisible(bool(advice))
        self._action.setVisible(has_action)
        self._bar.setVisible(is_busy)
