"""A dialog over the dimmed window, awaited without blocking anything else."""

import asyncio

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QDialog, QFrame, QLayout, QWidget
from shiboken6 import isValid

from studio.ui.widgets.basic import Part, column

_WIDTH = 560


class Sheet(QDialog):
    def __init__(self, window: QWidget, title: str) -> None:
        super().__init__(window)
        self.setWindowTitle(title)
        self._window = window
        self._veil: QFrame | None = None

    def fill(self, *parts: Part) -> None:
        ruler = QWidget()
        ruler.setFixedSize(_WIDTH - 56, 0)
        layout = column(ruler, *parts, gap=10, margins=(28, 18, 28, 28))
        layout.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)
        self.setLayout(layout)

    async def ask(self) -> bool:
        """Show the dialog, wait for it, delete it, and return whether it was accepted.

        Use this in place of `exec`, which would freeze every other task.
        """
        answer: asyncio.Future[int] = asyncio.get_running_loop().create_future()
        self.finished.connect(lambda code: None if answer.done() else answer.set_result(code))
        self._veil = veil = QFrame(self._window)
        veil.setProperty("kind", "veil")
        veil.setGeometry(self._window.rect())
        veil.show()
        self._window.installEventFilter(self)
        self.open()
        try:
            return await answer == QDialog.DialogCode.Accepted
        finally:
            if isValid(self._window):  # A dialog under this one can be closed first, by a quit.
                self._window.removeEventFilter(self)
                for widget in (self, veil):
                    widget.hide()
                    widget.deleteLater()
                self._window.activateWindow()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Move up if growing downwards would take the buttons off the screen."""
        super().resizeEvent(event)
        room, whole = self.screen().availableGeometry(), self.frameGeometry()
        if self.isVisible() and (beyond := whole.bottom() - room.bottom()) > 0:
            self.move(self.x(), max(room.top(), self.y() - beyond))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if self._veil and watched is self._window and event.type() == QEvent.Type.Resize:
            self._veil.setGeometry(self._window.rect())
        return super().eventFilter(watched, event)
