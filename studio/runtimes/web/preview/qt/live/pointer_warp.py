"""Holds a locked pointer in place on macOS.

Qt reports how far the pointer is from where it was locked, and moves it back with a made-up mouse
event. macOS drops that event unless the app has the Accessibility permission. A warp needs none.
"""

import ctypes
import functools
from collections.abc import Callable

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication

_CORE_GRAPHICS = "/System/Library/Frameworks/CoreGraphics.framework/CoreGraphics"


class _Point(ctypes.Structure):
    _fields_ = (("x", ctypes.c_double), ("y", ctypes.c_double))


class PointerWarp:
    def __init__(self) -> None:
        self._anchor: QPoint | None = None

    def follow(self, position: QPoint) -> None:
        """Take the screen position of a mouse event, and undo the move if the pointer is locked."""
        if (warp := _system_warp()) is None:
            return
        # WebEngine has no signal for the end of a lock, but hides the cursor for just that long.
        cursor = QGuiApplication.overrideCursor()
        if self._anchor is None or cursor is None or cursor.shape() != Qt.CursorShape.BlankCursor:
            self._anchor = position
        elif position != self._anchor:
            warp(self._anchor)


@functools.cache
def _system_warp() -> Callable[[QPoint], None] | None:
    if QGuiApplication.platformName() != "cocoa":
        return None
    graphics = ctypes.CDLL(_CORE_GRAPHICS)

    def warp(to: QPoint) -> None:
        graphics.CGWarpMouseCursorPosition(_Point(to.x(), to.y()))
        # Or the mouse would be ignored for the next quarter of a second.
        graphics.CGAssociateMouseAndMouseCursorPosition(1)

    return warp
