"""A web view that keeps every key for its game, and can pass the mouse off as a finger."""

import functools

from PySide6.QtCore import QChildEvent, QCoreApplication, QEvent, QObject, Qt, Signal
from PySide6.QtGui import QInputDevice, QKeyEvent, QMouseEvent, QPointingDevice, QTouchEvent
from PySide6.QtWebEngineWidgets import QWebEngineView
from PySide6.QtWidgets import QWidget

from studio.runtimes.web.preview.qt.live.pointer_warp import PointerWarp

_Type = QEvent.Type
_TOUCHES = {
    _Type.MouseButtonPress: _Type.TouchBegin,
    _Type.MouseButtonDblClick: _Type.TouchBegin,
    _Type.MouseMove: _Type.TouchUpdate,
    _Type.MouseButtonRelease: _Type.TouchEnd,
}
_CLICKS = (_Type.MouseButtonPress, _Type.MouseButtonDblClick)
# Releases still pass, or a key that was down as the pause began would stay down.
_HELD_BACK = (*_CLICKS, _Type.KeyPress, _Type.MouseMove, _Type.Wheel, _Type.TouchBegin)
_GO_ON = (Qt.Key.Key_Space, Qt.Key.Key_Return, Qt.Key.Key_Enter)


class WebView(QWebEngineView):
    focused = Signal(bool)
    escaped = Signal()
    """Escape, while `takes_escape`."""
    left = Signal()
    """Shift+Escape, which the game never gets."""
    bug_reported = Signal()
    """F8, which the game never gets."""
    resume_requested = Signal()
    """A click, Space or Enter while `paused`."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.paused = self.touch = self.takes_escape = self._touching = False
        self._pointer = PointerWarp()
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self.setAcceptDrops(False)

    def childEvent(self, event: QChildEvent) -> None:
        """Filter each new child's events: input goes to one that Qt replaces with the process."""
        if event.added() and event.child().isWidgetType():
            event.child().installEventFilter(self)
        super().childEvent(event)

    def focusNextPrevChild(self, forwards: bool) -> bool:
        """Keep the focus, which Chromium gives up when Tab passes the page's last control."""
        return False

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        kind = event.type()
        if isinstance(event, QMouseEvent):
            self._pointer.follow(event.globalPosition().toPoint())
        if kind == _Type.ShortcutOverride:
            event.accept()
            return True
        if kind in (_Type.FocusIn, _Type.FocusOut):
            self.focused.emit(kind == _Type.FocusIn)
        elif isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_F8:
            if kind == _Type.KeyPress and not event.isAutoRepeat():
                self.bug_reported.emit()
            return True
        elif kind == _Type.KeyPress and isinstance(event, QKeyEvent) and self._takes_key(event):
            return True
        elif self.paused and kind in _HELD_BACK:
            if kind in (*_CLICKS, _Type.TouchBegin):
                self.resume_requested.emit()
            return True
        elif self.touch and kind in _TOUCHES and isinstance(event, QMouseEvent):
            self._touch(watched, event)
            return True
        return False

    def _takes_key(self, event: QKeyEvent) -> bool:
        is_escape = event.key() == Qt.Key.Key_Escape
        if is_escape and event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.left.emit()
        elif is_escape and self.takes_escape:
            self.escaped.emit()
        elif self.paused and event.key() in _GO_ON:
            self.resume_requested.emit()
        else:
            return False
        return True

    def _touch(self, target: QObject, mouse: QMouseEvent) -> None:
        kind = _TOUCHES[mouse.type()]
        is_finger = kind == _Type.TouchUpdate or mouse.button() == Qt.MouseButton.LeftButton
        if is_finger and self._touching != (kind == _Type.TouchBegin):
            self._touching = kind != _Type.TouchEnd
            touch = QTouchEvent(kind, _finger(), mouse.modifiers(), mouse.points())
            QCoreApplication.sendEvent(target, touch)


@functools.cache
def _finger() -> QPointingDevice:
    kind = (QInputDevice.DeviceType.TouchScreen, QPointingDevice.PointerType.Finger)
    return QPointingDevice(
        "The mouse as a finger", 1, *kind, QInputDevice.Capability.Position, 1, 0
    )
