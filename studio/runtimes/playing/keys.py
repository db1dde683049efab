"""The keys of a US keyboard that can be pressed, by `KeyboardEvent.code`.

With no screen, Chromium derives `code` from Qt's key, which has no right-hand Shift or keypad. For
those keys the page corrects the event before the game sees it.
"""

from collections.abc import Mapping
from string import ascii_lowercase, digits
from typing import NamedTuple


class Key(NamedTuple):
    text: str
    qt_name: str = ""
    """Empty where Qt's number for the key is that of its character."""
    corrections: Mapping[str, object] = {}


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
_NAMED_ALIKE = ("Escape", "Backspace", "Delete", "Insert", "Home", "End", "PageUp", "PageDown")
_MODIFIERS = ("Shift", "Control", "Alt")
_KEYPAD = {  # The end of each code, with its character and its keyCode.
    **{digit: (digit, 96 + int(digit)) for digit in digits},
    "Multiply": ("*", 106),
    "Add": ("+", 107),
    "Subtract": ("-", 109),
    "Decimal": (".", 110),
    "Divide": ("/", 111),
}


def code_of(character: str) -> str:
    """Name the key that types a letter, a digit or one of the unshifted marks."""
    kind = "Digit" if character.isdigit() else "Key"
    return _PUNCTUATION.get(character, kind + character.upper())


def _on_keypad(name: str, number: int) -> dict[str, object]:
    return {"code": f"Numpad{name}", "location": 3, "keyCode": number, "which": number}


KEYS = {
    **{f"Arrow{way}": Key("", way) for way in ("Up", "Down", "Left", "Right")},
    "Space": Key(" "),
    "Enter": Key("\r", "Return"),
    "Tab": Key("\t", "Tab"),
    **{f"{name}Left": Key("", name) for name in _MODIFIERS},
    **{f"{n}Right": Key("", n, {"code": f"{n}Right", "location": 2}) for n in _MODIFIERS},
    **{name: Key("", name) for name in (*_NAMED_ALIKE, *(f"F{n}" for n in range(1, 13)))},
    **{code_of(each): Key(each) for each in (*ascii_lowercase, *digits, *_PUNCTUATION)},
    **{f"Numpad{n}": Key(text, "", _on_keypad(n, number)) for n, (text, number) in _KEYPAD.items()},
    "NumpadEnter": Key("\r", "Return", _on_keypad("Enter", 13)),
}

KEY_NAMES = ", ".join(
    [
        "KeyA to KeyZ, Digit0 to Digit9, Numpad0 to Numpad9, F1 to F12",
        *(code for code in KEYS if not code.startswith(("Key", "Digit", "Numpad", "F"))),
    ]
)

TYPED_BY = {
    **{each: code_of(each) for each in (*ascii_lowercase, *digits, *_PUNCTUATION)},
    **{each.upper(): code_of(each) for each in ascii_lowercase},
    " ": "Space",
    "\n": "Enter",
    "\t": "Tab",
}
"""The key for each character that has one. Any other is typed with no key's code."""
