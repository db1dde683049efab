"""A few words over the top of the game, which take no room from it."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QFrame, QWidget

from studio.ui.widgets.basic import OneLine, button, row, set_caption

HOW_TO_LEAVE = "Shift+Esc leaves the game"

_PASSING_MS, _MARGIN = 4000, 12


def pointer_lock_hint() -> str:
    """Say how to free the mouse. Qt can hold it on Wayland only if the desktop lets it warp."""
    if QGuiApplication.platformName().startswith("wayland"):
        return "Esc frees the mouse. If the view spins, use “Open in my browser”"
    return "Press Esc to free the mouse"


class Toast(QFrame):
    def __init__(self, over: QWidget) -> None:
        super().__init__(over)
        self._over = over
        self._lasting = ("", "")
        self._act: Callable[[], object] | None = None
        self._words = OneLine()
        self._button = button("", lambda: self._act and self._act(), "primary")
        self._timer = QTimer(self, singleShot=True, interval=_PASSING_MS)
        self._timer.timeout.connect(self.clear_brief)
        self.setProperty("kind", "toast")
        self.setLayout(row(self._words, self._button, gap=12, margins=(14, 8, 14, 8)))
        self.hide()
        over.installEventFilter(self)

    def show_lasting(
        self, words: str, action: str = "", act: Callable[[], object] | None = None
    ) -> None:
        """Show a message until another replaces it. Empty text takes it away."""
        if (words, action) != self._lasting:
            self._lasting, self._act = (words, action), act
            self.clear_brief()

    def show_briefly(self, words: str) -> None:
        """Show a message for a few seconds, over the lasting one."""
        self._show(words, "")
        self._timer.start()

    def clear_brief(self) -> None:
        """End the brief message, and go back to the lasting one."""
        self._timer.stop()
        self._show(*self._lasting)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._place()
        return False

    def _show(self, words: str, action: str) -> None:
        self._words.setText(words)
        set_caption(self._button, action)
        self._button.setVisible(bool(action))
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents, not action)
        self.setVisible(bool(words))
        self.raise_()
        self._place()

    def _place(self) -> None:
        size, room = self.sizeHint(), self._over.width()
        width = min(size.width(), room - 2 * _MARGIN)
        self.setGeometry((room - width) // 2, _MARGIN, width, size.height())
