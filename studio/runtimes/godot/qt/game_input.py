"""Turns the keys and the mouse over a view into orders for controls.gd."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, QPointF, QRect, QSize, Qt
from PySide6.QtGui import QCursor, QKeyEvent, QMouseEvent, QWheelEvent

from studio.runtimes.godot.qt.keys import GodotKey, godot_key
from studio.runtimes.view import GameView

_Type, _Shape, _Key = QEvent.Type, Qt.CursorShape, Qt.Key
_BUTTONS = {
    Qt.MouseButton.LeftButton: "MouseLeft",
    Qt.MouseButton.MiddleButton: "MouseMiddle",
    Qt.MouseButton.RightButton: "MouseRight",
}
_CURSORS = {1: _Shape.IBeamCursor, 2: _Shape.PointingHandCursor, 3: _Shape.CrossCursor}
_CAPTURED, _HIDDEN = 2, (1, 4)
_WHEEL_UP, _WHEEL_DOWN, _NOTCH = 4, 5, 120
_GO_ON = (_Key.Key_Space, _Key.Key_Return, _Key.Key_Enter)


class GameInput(QObject):
    """A game gets the pointer only after a click in it, and Escape always gives it back."""

    def __init__(self, view: GameView, order: Callable[..., object]) -> None:
        super().__init__(view)
        self._view, self._order = view, order
        self.takes_escape = self._is_paused = False
        self._keys: dict[int, GodotKey] = {}
        self._buttons: set[str] = set()
        self._wheel = self._mouse_mode = self._cursor = 0
        self._may_capture = False
        self._captured_at: QPointF | None = None
        view.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        view.setMouseTracking(True)
        view.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        view.installEventFilter(self)

    def follow(self, mouse_mode: int, cursor: int) -> None:
        """Take what the game now wants of the pointer."""
        if (mouse_mode, cursor) != (self._mouse_mode, self._cursor):
            self._mouse_mode, self._cursor = mouse_mode, cursor
            self._apply_pointer()

    def set_paused(self, paused: bool) -> None:
        self._is_paused = paused
        if paused:
            self.let_go()

    def let_go(self) -> None:
        """Release every key and button in the game, and the pointer."""
        for key in self._keys.values():
            self._order("press", *key, "", False, False)
        for button in self._buttons:
            self._order("click", button, False, False)
        self._keys, self._buttons, self._may_capture = {}, set(), False
        self._apply_pointer()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        kind = event.type()
        if kind in (_Type.FocusIn, _Type.FocusOut):
            if kind == _Type.FocusOut:
                self.let_go()
            self._view.focused.emit(kind == _Type.FocusIn)
            return False
        if isinstance(event, QKeyEvent):
            if kind != _Type.ShortcutOverride:
                self._on_key(event, is_down=kind == _Type.KeyPress)
        elif isinstance(event, QMouseEvent):
            self._on_mouse(event)
        elif isinstance(event, QWheelEvent):
            self._on_wheel(event.angleDelta().y())
        else:
            return False
        event.accept()
        return True

    def _on_key(self, event: QKeyEvent, *, is_down: bool) -> None:
        view, code, is_echo = (
            self._view,
            event.nativeScanCode() or event.key(),
            event.isAutoRepeat(),
        )
        is_escape = event.key() == _Key.Key_Escape
        if not is_down:
            if not is_echo and (held := self._keys.pop(code, None)):
                self._order("press", *held, "", False, False)
        elif is_escape and event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.let_go()
            view.full_screen_wanted.emit(False)
            view.focusNextChild()
            view.left.emit()
        elif is_escape and self.takes_escape and self._captured_at is None:
            view.full_screen_wanted.emit(False)
        elif self._is_paused:
            if event.key() in _GO_ON:
                view.resume_requested.emit()
        elif event.key() != _Key.Key_F8 and is_echo == (code in self._keys):
            key = self._keys.setdefault(code, godot_key(event))
            self._order("press", *key, event.text(), True, is_echo)
            if is_escape:
                self._may_capture = False
                self._apply_pointer()

    def _on_mouse(self, event: QMouseEvent) -> None:
        kind, button = event.type(), _BUTTONS.get(event.button())
        is_down = kind in (_Type.MouseButtonPress, _Type.MouseButtonDblClick)
        if self._is_paused:
            if is_down:
                self._view.resume_requested.emit()
            return
        if self._captured_at is not None:
            self._look(event.globalPosition(), self._captured_at)
        elif self._mouse_mode != _CAPTURED:
            self._order("point", *_in_game(event.position(), self._view.area, self._view.page_size))
        if button and is_down != (button in self._buttons):
            self._buttons ^= {button}
            self._order("click", button, is_down, kind == _Type.MouseButtonDblClick)
        if is_down:
            self._may_capture = True
            self._apply_pointer()

    def _look(self, at: QPointF, before: QPointF) -> None:
        """Send the move, and put the pointer back in the middle before it reaches an edge."""
        middle = self._view.mapToGlobal(self._view.rect().center())
        self._captured_at = at
        if at != before and at.toPoint() != middle:  # That one is our own move.
            self._order("look", at.x() - before.x(), at.y() - before.y())
        if (at.toPoint() - middle).manhattanLength() > self._view.height() // 4:
            QCursor.setPos(middle)

    def _on_wheel(self, turn: int) -> None:
        self._wheel += 0 if self._is_paused else turn
        while abs(self._wheel) >= _NOTCH:
            self._order("wheel", _WHEEL_UP if self._wheel > 0 else _WHEEL_DOWN)
            self._wheel -= _NOTCH if self._wheel > 0 else -_NOTCH

    def _apply_pointer(self) -> None:
        view, captures = self._view, self._mouse_mode == _CAPTURED and self._may_capture
        is_hidden = captures or (self._mouse_mode in _HIDDEN and not self._is_paused)
        shape = _CURSORS.get(self._cursor, _Shape.ArrowCursor)
        view.setCursor(_Shape.BlankCursor if is_hidden else shape)
        if captures and self._captured_at is None:
            self._captured_at = QPointF(QCursor.pos())
            view.grabMouse()
            view.pointer_locked.emit()
        elif not captures and self._captured_at is not None:
            self._captured_at = None
            view.releaseMouse()


def _in_game(at: QPointF, area: QRect, size: QSize) -> tuple[float, float]:
    scale = size.width() / max(area.width(), 1)
    return (at.x() - area.x()) * scale, (at.y() - area.y()) * scale
