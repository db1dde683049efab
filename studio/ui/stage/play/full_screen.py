"""Gives one widget the whole screen, by hiding all else in its window.

Moving a game to a window of its own would cost it its focus and its hold on the pointer.
"""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QMargins, QObject, Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QSplitter, QSplitterHandle, QWidget
from shiboken6 import isValid

_FULL = Qt.WindowState.WindowFullScreen


class FullScreen(QObject):
    ended = Signal()
    """Escape, or the desktop, has ended full screen."""

    def __init__(self, widget: QWidget) -> None:
        super().__init__(widget)
        self._widget = widget
        self._undo: list[tuple[QObject, Callable[[], object]]] = []
        self._escape = QShortcut(QKeySequence(Qt.Key.Key_Escape), widget)
        self._escape.setEnabled(False)
        self._escape.activated.connect(self.ended)

    def enter(self) -> None:
        if self._undo:
            return
        window, kept = self._widget.window(), self._widget
        while kept is not window and (parent := kept.parentWidget()):
            self._hide_siblings(kept, parent)
            kept = parent
        self._undo.append((window, partial(window.setWindowState, window.windowState())))
        window.setWindowState(window.windowState() | _FULL)
        window.installEventFilter(self)
        self._escape.setEnabled(True)

    def leave(self) -> None:
        self._escape.setEnabled(False)
        self._widget.window().removeEventFilter(self)
        steps, self._undo = self._undo, []
        for owner, step in reversed(steps):
            if isValid(owner):
                step()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        is_state = event.type() == QEvent.Type.WindowStateChange
        if event.type() == QEvent.Type.Close or (
            is_state and not self._widget.window().isFullScreen()
        ):
            self.ended.emit()
        return False

    def _hide_siblings(self, kept: QWidget, parent: QWidget) -> None:
        """Hide the siblings of `kept` and remove the margins, noting how to undo each step."""
        if isinstance(parent, QSplitter):
            self._undo.append((parent, partial(parent.restoreState, parent.saveState())))
        for other in parent.children():
            if not isinstance(other, QWidget) or isinstance(other, QSplitterHandle):
                continue
            if other is not kept and other.isVisible() and not other.isWindow():
                other.hide()
                self._undo.append((other, other.show))
        if layout := parent.layout():
            self._undo.append(
                (layout, partial(layout.setContentsMargins, layout.contentsMargins()))
            )
            layout.setContentsMargins(QMargins())
