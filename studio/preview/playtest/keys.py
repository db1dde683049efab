"""The keys of a US keyboard that a play-test can press, by `KeyboardEvent.code`."""

from typing import NamedTuple


class Key(NamedTuple):
    scan_code: int
    """X11's number, from which Chromium derives `code`."""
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
# Each run of neighbouring keys, under the scan code of its first.
_ROWS = {10: "1234567890-=", 24: "qwertyuiop[]", 38: "asdfghjkl;'`", 51: "\\zxcvbnm,./"}


def code_of(character: str) -> str:
    """The key that types a letter, a digit or one of the unshifted marks."""
    kind = "Digit" if character.isdigit() else "Key"
    return _PUNCTUATION.get(character, kind + character.upper())


KEYS = {
    "ArrowUp": Key(111, "", "Up"),
    "ArrowLeft": Key(113, "", "Left"),
    "ArrowRight": Key(114, "", "Right"),
    "ArrowDown": Key(116, "", "Down"),
    "Space": Key(65, " "),
    "Enter": Key(36, "\r", "Return"),
    "Escape": Key(9, "", "Escape"),
    "Tab": Key(23, "\t", "Tab"),
    "Backspace": Key(22, "", "Backspace"),
    "Delete": Key(119, "", "Delete"),
    "Home": Key(110, "", "Home"),
    "End": Key(115, "", "End"),
    "PageUp": Key(112, "", "PageUp"),
    "PageDown": Key(117, "", "PageDown"),
    "ShiftLeft": Key(50, "", "Shift"),
    "ShiftRight": Key(62, "", "Shift"),
    "ControlLeft": Key(37, "", "Control"),
    "ControlRight": Key(105, "", "Control"),
    "AltLeft": Key(64, "", "Alt"),
    "AltRight": Key(108, "", "Alt"),
    **{f"F{number}": Key(66 + number, "", f"F{number}") for number in range(1, 11)},
    **{
        code_of(character): Key(first + offset, character)
        for first, row in _ROWS.items()
        for offset, character in enumerate(row)
    },
}
