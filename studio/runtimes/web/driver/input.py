"""Sends keys, the mouse and fingers to a view. Its page gets trusted events, as from a player."""

import functools
from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QCoreApplication, QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import (
    QInputEvent,
    QKeyEvent,
    QMouseEvent,
    QPointingDevice,
    QTouchEvent,
    QWheelEvent,
    QWindow,
)
from PySide6.QtTest import QTest
from PySide6.QtWebEngineWidgets import QWebEngineView

from studio.runtimes.playing.keys import KEYS

_Modifier, _Button, _Type = Qt.KeyboardModifier, Qt.MouseButton, QEvent.Type
_MODIFIERS = {
    "Shift": _Modifier.ShiftModifier,
    "Control": _Modifier.ControlModifier,
    "Alt": _Modifier.AltModifier,
}
_BUTTONS = (_Button.LeftButton, _Button.MiddleButton, _Button.RightButton)
_WHEEL_PIXELS, _WHEEL_ANGLE = 60, 120  # Of one notch: Qt scrolls three lines of 20 pixels.


@functools.cache
def _touch_screen() -> QPointingDevice:
    return QTest.createTouchDevice()


class _TouchRelay(QWindow):
    """A window that is never shown, and hands its touches to a view.

    Only QTest can make a touch event whose points have a place, and it aims at a window. In the
    view's own window, a touch would go to whichever widget lies at that place.
    """

    def __init__(self, view: QWebEngineView) -> None:
        super().__init__()
        self._view = view

    def touchEvent(self, event: QTouchEvent) -> None:
        QCoreApplication.sendEvent(self._view.focusProxy() or self._view, event)
        event.accept()


class InputSender:
    def __init__(self, view: QWebEngineView) -> None:
        self._view = view
        self._keys: set[str] = set()
        self._buttons = _Button.NoButton
        self._ms = 0
        self._relay: _TouchRelay | None = None

    @property
    def held_keys(self) -> list[str]:
        return sorted(self._keys)

    def send(self, events: Sequence[Sequence[Any]], ms: int) -> None:
        """Send the events of `controller/input.js`, and then the key that says that all are there.

        `ms` is the game's time, by which the browser tells a double click from two clicks.
        """
        self._ms = ms
        for kind, *given in events:
            if kind.startswith("key"):
                self._key(kind == "keydown", *given)
            elif kind.startswith("mouse"):
                self._mouse(kind, *given)
            elif kind.startswith("touch"):
                self._touch(kind, *given)
            else:
                self._wheel(*given)
        self._send(QKeyEvent(_Type.KeyRelease, Qt.Key.Key_F24, _Modifier.NoModifier))

    def _modifiers(self) -> Qt.KeyboardModifier:
        held = _Modifier.NoModifier
        for code in self._keys:
            held |= _MODIFIERS.get(KEYS[code].qt_name, _Modifier.NoModifier)
        return held

    def _key(self, is_down: bool, code: str, typed: str | None) -> None:
        kind = _Type.KeyPress if is_down else _Type.KeyRelease
        if not code:
            self._send(QKeyEvent(kind, Qt.Key.Key_unknown, _Modifier.NoModifier, typed or ""))
            return
        (self._keys.add if is_down else self._keys.discard)(code)
        key, held = KEYS[code], self._modifiers()
        if typed and typed.isupper():
            held |= _Modifier.ShiftModifier
        number = Qt.Key[f"Key_{key.qt_name}"].value if key.qt_name else ord(key.text.upper())
        text = key.text.upper() if held & _Modifier.ShiftModifier else key.text
        self._send(QKeyEvent(kind, number, held, text))

    def _mouse(self, name: str, x: float, y: float, number: int = 0) -> None:
        kind, button = _Type.MouseMove, _Button.NoButton
        if name == "mousedown":
            kind, button = _Type.MouseButtonPress, _BUTTONS[number]
            self._buttons |= button
        elif name == "mouseup":
            kind, button = _Type.MouseButtonRelease, _BUTTONS[number]
            self._buttons &= ~button
        place = self._place(x, y)
        on_screen = self._view.mapToGlobal(place)
        self._send(QMouseEvent(kind, place, on_screen, button, self._buttons, self._modifiers()))

    def _wheel(self, x: float, y: float, right: float, down: float) -> None:
        place = self._place(x, y)
        pixels = QPoint(*(-round(max(-1e6, min(part, 1e6))) for part in (right, down)))
        self._send(
            QWheelEvent(
                place,
                self._view.mapToGlobal(place),
                pixels,
                pixels * (_WHEEL_ANGLE / _WHEEL_PIXELS),
                self._buttons,
                self._modifiers(),
                Qt.ScrollPhase.NoScrollPhase,
                False,
            )
        )

    def _touch(self, name: str, places: Sequence[Sequence[float]]) -> None:
        if name == "touchstart" or self._relay is None:
            self._relay = _TouchRelay(self._view)  # A dialog would block an older one.
        events = QTest.touchEvent(self._relay, _touch_screen(), False)
        act = {"touchstart": events.press, "touchmove": events.move}.get(name, events.release)
        for finger, (x, y) in enumerate(places):
            act(finger, self._place(x, y).toPoint(), self._relay)
        events.commit(False)

    def _place(self, x: float, y: float) -> QPointF:
        return QPointF(x, y) * self._view.zoomFactor()

    def _send(self, event: QInputEvent) -> None:
        event.setTimestamp(self._ms + 1)
        QCoreApplication.sendEvent(self._view.focusProxy() or self._view, event)
