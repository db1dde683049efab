"""Finds the line that a creator wrote behind a line of a compiled script (source maps, v3)."""

import base64
import re
from string import ascii_lowercase, ascii_uppercase, digits
from urllib.parse import unquote

from studio.base.text import json_object

_DIGITS = {each: n for n, each in enumerate(ascii_uppercase + ascii_lowercase + digits + "+/")}
_COMMENT = "//# sourceMappingURL="
_MAX_SEGMENT = 35  # Five numbers of 32 bits.


def map_address(script: str) -> str:
    _, comment, rest = script.rpartition(f"\n{_COMMENT}")
    return rest.partition("\n")[0].strip() if comment else ""


def without_inline_map(script: bytes) -> bytes:
    """Drop the last line if it is a comment that holds a source map."""
    code, found, rest = script.rpartition(f"\n{_COMMENT}data:".encode())
    return code if found and b"\n" not in rest.rstrip() else script


def inline_map(address: str) -> str:
    kind, _, data = address.partition(",")
    try:
        return base64.b64decode(data).decode() if kind.endswith(";base64") else unquote(data)
    except ValueError:
        return ""


def original_place(source_map: str, line: int) -> tuple[str, int] | None:
    """Find the source and line behind the start of `line`. Lines count from 1."""
    found = json_object(source_map)
    try:
        source = original = 0
        for number, segments in enumerate(found["mappings"].split(";")[:line], 1):
            for segment in re.finditer("[^,]+", segments):
                if len(steps := _numbers(segment[0])) >= 4:
                    source, original = source + steps[1], original + steps[2]
                    if number == line:
                        name = found.get("sourceRoot", "") + found["sources"][source]
                        return name.encode(errors="replace").decode(), original + 1
    except (LookupError, TypeError, AttributeError):
        pass
    return None


def _numbers(segment: str) -> list[int]:
    numbers, value, shift = [], 0, 0
    for character in segment[:_MAX_SEGMENT]:
        digit = _DIGITS[character]
        value, shift = value | (digit & 31) << shift, shift + 5
        if digit < 32:
            numbers.append(-(value >> 1) if value & 1 else value >> 1)
            value = shift = 0
    return numbers
