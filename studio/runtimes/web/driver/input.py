"""Presses keys and clicks. The page gets these as trusted events, as from a player."""

from PySide6.QtCore import QCoreApplication, QEvent, QPointF, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWebEngineWidgets import QWebEngineView

from studio.runtimes.web.driver.keys import KEYS

Point = tuple[float, float]
"""Each from 0 to 1 across the screen."""

_Modifier = Qt.KeyboardModifier
_MODIFIERS = {
    "Shift": _Modifier.ShiftModifier,
    "Control": _Modifier.ControlModifier,
    "Alt": _Modifier.AltModifier,
}
_LEFT, _NONE = Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton


class InputSender:
    def __init__(self, view: QWebEngineView) -> None:
        self._view = view
        self._keys: list[str] = []
        self._pressed_at: Point | None = None

    def press(self, keys: tuple[str, ...], click: Point | None) -> int:
        """Hold keys and the button until `let_go`. Both return the number of events sent."""
        for code in keys:
            self._keys.append(code)
            self._key(QEvent.Type.KeyPress, code)
        if click:
            self._pressed_at = click
            self._mouse(QEvent.Type.MouseMove, click, _NONE, _NONE)
            self._mouse(QEvent.Type.MouseButtonPress, click, _LEFT, _LEFT)
        return len(keys) + bool(click)

    def let_go(self) -> int:
        sent = len(self._keys) + bool(self._pressed_at)
        if self._pressed_at:
            self._mouse(QEvent.Type.MouseButtonRelease, self._pressed_at, _LEFT, _NONE)
            self._pressed_at = None
        while self._keys:
            self._key(QEvent.Type.KeyRelease, self._keys.pop())
        return sent

    def _modifiers(self) -> Qt.KeyboardModifier:
        held = _Modifier.NoModifier
        for code in self._keys:
            held |= _MODIFIERS.get(KEYS[code].qt_name, _Modifier.NoModifier)
        return held

    def _key(self, kind: QEvent.Type, code: str) -> None:
        key, held = KEYS[code], self._modifiers()
        number = Qt.Key[f"Key_{key.qt_name}"].value if key.qt_name else ord(key.text.upper())
        text = key.text.upper() if held & _Modifier.ShiftModifier else key.text
        self._send(QKeyEvent(kind, number, held, text))

    def _mouse(
        self, kind: QEvent.Type, at: Point, button: Qt.MouseButton, held: Qt.MouseButton
    ) -> None:
        last = self._view.rect().bottomRight()
        place = QPointF(round(at[0] * last.x()), round(at[1] * last.y()))
        on_screen = self._view.mapToGlobal(place)
        self._send(QMouseEvent(kind, place, on_screen, button, held, self._modifiers()))

    def _send(self, event: QEvent) -> None:
        QCoreApplication.sendEvent(self._view.focusProxy() or self._view, event)
