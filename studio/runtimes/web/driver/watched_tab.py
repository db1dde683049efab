"""A tab inside the studio's window, in real time.

A check is untrusted code that gives real input, so:

- Its input reaches its own page only, and cannot read or write the clipboard.
- The view is disabled except while that input is sent. So it cannot take the focus, and the
  creator's mouse and keys do not reach it.
"""

import math
import time
from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import QCoreApplication, QEvent, QObject, QPointF, QSize, Qt, QTimer
from PySide6.QtGui import QFocusEvent, QGuiApplication, QKeyEvent, QKeySequence, QMouseEvent
from PySide6.QtWidgets import QDialog, QWidget

from studio.base.records.play import Screen
from studio.runtimes.web.driver.tab import Frozen, Tab, TabSettings
from studio.runtimes.web.preview.server import PreviewServer

STALL_SECONDS = 30  # A check that loops through its verbs still answers, but no time passes.
MAX_EVENTS = 256  # At once. The controller keeps under it, but a check can reach past that.

_LEAST_ZOOM = 0.25  # Chromium's.
_Key, _Held = Qt.Key, Qt.KeyboardModifier
_CLIPBOARD = (
    QKeySequence.StandardKey.Cut,
    QKeySequence.StandardKey.Copy,
    QKeySequence.StandardKey.Paste,
)


class WatchedTab(Tab):
    """Is scaled to fit its parent, which must keep the keys that Qt hands up from it."""

    def __init__(
        self,
        server: PreviewServer,
        parent: QWidget,
        on_time: Callable[[float], object],
        on_input: Callable[[list[str], QPointF | None], object],
    ) -> None:
        """`on_input` gets the keys that are held, and where the pointer or a finger was last."""
        super().__init__(server, TabSettings(paced=True), parent)
        self._parent, self._on_time, self._on_input = parent, on_time, on_input
        self._speed = 1
        self._pointer: QPointF | None = None
        self._moved_at = time.monotonic()
        self._filter = _Filter(self.view)
        self.view.setEnabled(False)
        self.view.setAcceptDrops(False)
        self.view.hide()

    def set_speed(self, speed: int) -> None:
        self._speed = speed
        self._controller.call("setSpeed", speed)

    async def load(self, screen: Screen) -> None:
        self.set_speed(self._speed)
        await super().load(screen)
        self._moved_at = time.monotonic()
        self._give_page_focus()

    def _resize(self, screen: Screen) -> None:
        size, zoom = fit(screen, self._parent.size())
        self.view.setFixedSize(size)
        self.view.setZoomFactor(zoom)
        self.view.move((self._parent.width() - size.width()) // 2, 0)
        self.view.show()

    def _check_page(self) -> None:
        super()._check_page()
        if self._has_game and time.monotonic() - self._moved_at > STALL_SECONDS:
            raise Frozen

    def _hear(self, kind: str, value: Any) -> None:
        if kind == "input":
            self._send(value["events"][:MAX_EVENTS], value["ms"])
        elif kind == "frames":
            self._frames, self._moved_at = value, time.monotonic()
            self._on_time(self.game_seconds)
        else:
            super()._hear(kind, value)

    def _send(self, events: Sequence[Sequence[Any]], ms: int) -> None:
        self._give_page_focus()
        self.view.setEnabled(True)
        try:
            self._input.send(events, ms)
        finally:
            self.view.setEnabled(False)
        for kind, *given in events:
            if not kind.startswith("key"):
                x, y = given[0][0] if kind.startswith("touch") else given[:2]
                self._pointer = QPointF(x, y) * self.view.zoomFactor() + self.view.pos()
        self._on_input(self._input.held_keys, self._pointer)

    def _give_page_focus(self) -> None:
        """Have the page believe that it has the keyboard, as its text fields need that."""
        if target := self.view.focusProxy():
            QCoreApplication.sendEvent(target, QFocusEvent(QEvent.Type.FocusIn))


def fit(screen: Screen, room: QSize) -> tuple[QSize, float]:
    """Find the largest size and zoom at which a page fits, and measures what `screen` does."""
    most = min(room.width() / screen.width, room.height() / screen.height, 1)
    least = math.ceil(screen.height * _LEAST_ZOOM) + 1
    for height in range(max(int(screen.height * most), least), least - 1, -1):
        zoom = min(height / (screen.height + 0.01), 1) if height < screen.height else 1
        width = math.ceil(screen.width * zoom)
        if int(width / zoom) == screen.width:
            break
    return QSize(width, height), zoom


class _Filter(QObject):
    """Keeps a view's input from the clipboard, and closes the dialogs that its page opens."""

    def __init__(self, view: QWidget) -> None:
        super().__init__(view)
        for each in (view, *view.findChildren(QWidget)):
            each.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        kind = event.type()
        if kind == QEvent.Type.ChildAdded and (child := event.child()).isWidgetType():  # type: ignore[attr-defined]
            child.installEventFilter(self)
        elif kind == QEvent.Type.Show and isinstance(watched, QDialog):
            QTimer.singleShot(0, watched, watched.reject)
        elif kind == QEvent.Type.ShortcutOverride:
            event.accept()
            return True
        return _uses_clipboard(event)


def _uses_clipboard(event: QEvent) -> bool:
    if isinstance(event, QMouseEvent):  # On Linux it pastes what was last selected.
        is_middle = event.button() == Qt.MouseButton.MiddleButton
        return is_middle and QGuiApplication.clipboard().supportsSelection()
    if not isinstance(event, QKeyEvent) or event.type() != QEvent.Type.KeyPress:
        return False
    is_command = bool(event.modifiers() & _Held.ControlModifier)
    return (is_command and event.key() == _Key.Key_V) or any(map(event.matches, _CLIPBOARD))
