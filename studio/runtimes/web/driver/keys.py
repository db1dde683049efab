"""The keys of a US keyboard that a play-test can press, by `KeyboardEvent.code`.

With no screen, Chromium derives `code` from Qt's key, which has no right-hand Shift or keypad.
"""

from string import ascii_lowercase, digits
from typing import NamedTuple


class Key(NamedTuple):
    text: str
    qt_name: str = ""
    """Empty where Qt's number for the key is that of its character."""


_PUNCTUATION = {
    "-": "Minus",
    "=": "Equal",
    "[": "BracketLeft",
    "]": "BracketRight",
    ";": "Semicolon",
    "'": "Quote",
    "`": "Backquote",
    "\\": "Backslash",
    ",": "Comma",
    ".": "Period",
    "/": "Slash",
}
_NAMED_ALIKE = ("Escape", "Backspace", "Delete", "Home", "End", "PageUp", "PageDown")


def code_of(character: str) -> str:
    """Name the key that types a letter, a digit or one of the unshifted marks."""
    kind = "Digit" if character.isdigit() else "Key"
    return _PUNCTUATION.get(character, kind + character.upper())


KEYS = {
    **{f"Arrow{way}": Key("", way) for way in ("Up", "Down", "Left", "Right")},
    "Space": Key(" "),
    "Enter": Key("\r", "Return"),
    "Tab": Key("\t", "Tab"),
    **{f"{name}Left": Key("", name) for name in ("Shift", "Control", "Alt")},
    **{name: Key("", name) for name in (*_NAMED_ALIKE, *(f"F{n}" for n in range(1, 13)))},
    **{code_of(each): Key(each) for each in (*ascii_lowercase, *digits, *_PUNCTUATION)},
}
