"""Seatbelt's regular expressions for names, as a Mac's disk compares them. Does no I/O.

A pattern never spells out the folder that it applies in. It counts that folder's segments, and is
paired with a `subpath` filter that names the folder as a parameter. So nothing in a folder's name
needs escaping, and nothing in it can make a pattern miss.
"""

import re
import unicodedata
from collections.abc import Iterable

MAX_STRING_BYTES = 1023  # A string over 1025 bytes voids the profile, and a path ends here.

_SEGMENT = "/[^/]+"
_AND_BELOW, _EXACTLY = "(/|$)", "$"
_MARKS = "\\^$*+?()[]{}|"
# What the disk's case folding turns into plain letters.
_FOLDS_TO = {
    "ffi": "ﬃ",
    "ffl": "ﬄ",
    "ff": "ﬀ",
    "fi": "ﬁ",
    "fl": "ﬂ",
    "ss": "ßẞ",
    "st": "ﬅﬆ",
    "s": "ſ",
    "k": "\N{KELVIN SIGN}",
}
_PIECE = re.compile("ffi|ffl|ff|fi|fl|ss|st|.", re.DOTALL | re.IGNORECASE | re.ASCII)


def depth(path: str) -> int:
    return path.rstrip("/").count("/")


def names_at(segments: int, names: Iterable[str]) -> str:
    """Match any of the names, and all below it, in a folder that is so many segments deep."""
    choices = "|".join("".join(_pieces(name)) for name in names)
    return f"^{_SEGMENT * segments}/({choices}){_AND_BELOW}"


def any_spelling(folder: str, path: str, *, and_below: bool) -> str:
    """Match the part of a path below a folder, in any letter case or Unicode form.

    A pattern that would be too long matches all that begins like the path.
    """
    pattern, ending = f"^{_SEGMENT * depth(folder)}", _AND_BELOW if and_below else _EXACTLY
    for piece in _pieces(path[len(folder.rstrip("/")) :]):
        if size(pattern + piece + ending) > MAX_STRING_BYTES:
            return pattern
        pattern += piece
    return pattern + ending


def size(text: str) -> int:
    return len(text.encode(errors="surrogateescape"))


def _pieces(text: str) -> list[str]:
    pieces = []
    for name in re.split("(/)", text):
        letters = [_piece(each) for each in _PIECE.findall(unicodedata.normalize("NFC", name))]
        if any(unicodedata.is_normalized(form, name) for form in ("NFC", "NFD")):
            pieces += letters
        else:  # The disk keeps a name as it was first written.
            pieces.append(_either(["".join(letters), "".join(map(_exactly, name))]))
    return pieces


def _piece(text: str) -> str:
    if not text.isascii():
        cases = {text, text.lower(), text.upper(), text.title(), text.casefold()}
        forms = {unicodedata.normalize(form, each) for each in cases for form in ("NFC", "NFD")}
        return _either(["".join(map(_exactly, form)) for form in sorted(forms)])
    if not text.isalpha():
        return _exactly(text)
    plain = "".join(map(_piece, text)) if len(text) > 1 else f"[{text.lower()}{text.upper()}]"
    return _either([plain, *_FOLDS_TO.get(text.lower(), "")])


def _either(choices: list[str]) -> str:
    return choices[0] if len(choices) == 1 else f"({'|'.join(choices)})"


def _exactly(character: str) -> str:
    if character == ".":
        return "[.]"
    return f"\\{character}" if character in _MARKS else character
