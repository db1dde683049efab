"""Reads JSON as a browser does, and knows where each value is in the text."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

_DECODER = json.JSONDecoder(parse_int=float)  # A game has only one kind of number.
_BETWEEN = re.compile(r"[ \t\r\n,:]*")
_LINE_END = re.compile(r"\r\n?|\n")
_TEXT_OR_CONSTANT = re.compile(r'"(?:[^"\\]|\\.)*"|(NaN|Infinity)')


class TweakMistake(NamedTuple):
    what: str
    line: int = 0
    """The line, or 0 if the mistake is about the whole file."""


class UnreadableJson(Exception):
    def __init__(self, what: str, line: int = 0) -> None:
        super().__init__(what)
        self.mistake = TweakMistake(what, line)


class Member(NamedTuple):
    """One member of a JSON object, with the span of its value in the text."""

    name: str
    value: Any
    start: int
    end: int


def line_at(text: str, index: int) -> int:
    return len(_LINE_END.findall(text, 0, index)) + 1


def parse(text: str) -> Any:
    """Parse JSON strictly. Raises UnreadableJson."""
    try:
        value = _DECODER.decode(text)
    except json.JSONDecodeError as error:
        raise _explained(text, error) from None
    except RecursionError:
        raise UnreadableJson("It has too many brackets inside each other.") from None
    for found in _TEXT_OR_CONSTANT.finditer(text):
        if found[1]:  # Python takes these, and a browser does not.
            raise UnreadableJson(f"{found[1]} is not a number.", line_at(text, found.start()))
    return value


def members(text: str, start: int) -> Iterator[Member]:
    """Yield the members of the object at `start`, in a text that `parse` has accepted."""
    at = _skip(text, _skip(text, start) + 1)
    while text[at] != "}":
        name, at = _DECODER.raw_decode(text, at)
        value, end = _DECODER.raw_decode(text, at := _skip(text, at))
        yield Member(name, value, at, end)
        at = _skip(text, end)


def elements(text: str, start: int) -> Iterator[Member]:
    """Yield the elements of the array at `start` likewise, each with an empty name."""
    at = _skip(text, start + 1)
    while text[at] != "]":
        value, end = _DECODER.raw_decode(text, at)
        yield Member("", value, at, end)
        at = _skip(text, end)


def _skip(text: str, index: int) -> int:
    between = _BETWEEN.match(text, index)
    return between.end() if between else index


def _explained(text: str, error: json.JSONDecodeError) -> UnreadableJson:
    before, rest = text[: error.pos].rstrip(" \t\r\n"), text[error.pos :]
    here, earlier = line_at(text, error.pos), line_at(text, len(before))
    if not rest.strip():
        what = "It ends too soon: a closing } may be missing." if before else "It is empty."
        return UnreadableJson(what, earlier)
    if "trailing comma" in error.msg or (before.endswith(",") and rest[0] in "}]"):
        return UnreadableJson("There is a comma too many.", earlier)
    if rest[0] in "“”„‘’'":
        return UnreadableJson('Quotes have to be straight and double, as in "speed".', here)
    if rest.startswith(("//", "/*", "#")) and not before.endswith(":"):
        return UnreadableJson("A game cannot read comments in this file.", here)
    if "control character" in error.msg or "Unterminated" in error.msg:
        return UnreadableJson('A closing " is missing.', here)
    if not rest[0].isprintable():
        return UnreadableJson(f"There is an invisible character (U+{ord(rest[0]):04X}).", here)
    if "','" in error.msg and rest[0] == '"':
        return UnreadableJson("A comma is missing.", earlier)
    word = rest.split()[0][:20]
    return UnreadableJson(f"A game cannot read “{word}” here.", here)
