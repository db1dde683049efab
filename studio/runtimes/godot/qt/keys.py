"""Names a key of Qt's as Godot does: by what it types, and by its place on a US keyboard."""

from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QKeySequence

_K = Qt.Key
_SIGNS = {
    " ": "Space",
    "-": "Minus",
    "=": "Equal",
    "[": "BracketLeft",
    "]": "BracketRight",
    ";": "Semicolon",
    "'": "Apostrophe",
    "`": "QuoteLeft",
    "\\": "BackSlash",
    ",": "Comma",
    ".": "Period",
    "/": "Slash",
    "+": "Plus",
    "*": "Asterisk",
    "#": "NumberSign",
    "<": "Less",
}
_NAMED: dict[int, str] = {
    _K.Key_Escape: "Escape",
    _K.Key_Return: "Enter",
    _K.Key_Enter: "Kp Enter",
    _K.Key_Backtab: "Tab",
    _K.Key_Insert: "Insert",
    _K.Key_Delete: "Delete",
    _K.Key_PageUp: "PageUp",
    _K.Key_PageDown: "PageDown",
    _K.Key_Control: "Ctrl",
    _K.Key_Shift: "Shift",
    _K.Key_Alt: "Alt",
    _K.Key_Meta: "Meta",
}
_KEYPAD = {"+": "Add", "-": "Subtract", "*": "Multiply", "/": "Divide", ".": "Period"}
# By the XKB code, which X11 and Wayland share, of each row's first key.
_ROWS = {10: "1234567890-=", 24: "QWERTYUIOP[]", 38: "ASDFGHJKL;'`", 51: "\\ZXCVBNM,./"}
_PLACES = {first + step: sign for first, row in _ROWS.items() for step, sign in enumerate(row)}
_RIGHT_HAND = (62, 105, 108)


class GodotKey(NamedTuple):
    name: str
    place: str
    side: int
    """Godot's `KeyLocation`."""


def godot_key(event: QKeyEvent) -> GodotKey:
    key, modifiers = event.key(), event.modifiers()
    sign = chr(key) if 32 <= key < 127 else ""
    place = _PLACES.get(event.nativeScanCode(), "")
    if sign and modifiers & Qt.KeyboardModifier.KeypadModifier:
        name = f"Kp {_KEYPAD.get(sign, sign)}"
    elif sign.isalpha() or not place:
        name = _NAMED.get(key) or _SIGNS.get(sign, sign) or QKeySequence(key).toString()
    else:  # Qt names a key after what it types with Shift, or in another alphabet.
        is_plain = sign and not modifiers & Qt.KeyboardModifier.ShiftModifier
        name = _SIGNS.get(sign, sign) if is_plain else _SIGNS.get(place, place)
    side = (name in ("Shift", "Ctrl", "Alt")) + (event.nativeScanCode() in _RIGHT_HAND)
    return GodotKey(name, _SIGNS.get(place, place) or name, side)
