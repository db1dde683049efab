"""Reads what a program of the system prints, in whichever encoding it chose.

On Windows wsl.exe prints UTF-16, newer tools UTF-8, and the rest the console's old code page.
wsl.exe writes no byte order mark, and before WSL 0.64 it ignores WSL_UTF8. The standard library has
no codec that tells these apart, so this module is the one place in the sandbox that does.
"""

import codecs
import itertools
import locale
import re
import sys
from collections.abc import Iterator
from typing import IO

_LINE_END = re.compile(rb"\r\n?|\n")  # A progress bar ends each of its states with "\r" alone.


def lines_of(pipe: IO[bytes], other_encoding: str | None = None) -> Iterator[str]:
    """Yield each line as soon as it is whole.

    A line that is neither UTF-16 nor UTF-8 is read in `other_encoding`, by default the system's.
    """
    other = other_encoding or ("oem" if sys.platform == "win32" else locale.getencoding())
    held, after_return = b"", False
    for piece in _without_utf16(pipe):
        *lines, held = _LINE_END.split(
            held + (piece.removeprefix(b"\n") if after_return else piece)
        )
        after_return = piece.endswith(b"\r") if piece else after_return
        yield from (_decoded(line, other) for line in lines)
    if held:
        yield _decoded(held, other)


def decode_wsl_output(data: bytes) -> str:
    """Decode wsl.exe's own messages, and the UTF-8 of a Linux program that may follow them."""
    end = _utf16_length(data)
    text = data[:end].decode("utf-16-le", "replace") + data[end:].decode(errors="replace")
    return text.replace("\ufeff", "").replace("\r", "")


def _utf16_length(data: bytes) -> int:
    """Count the leading bytes that are UTF-16, which end with its last line. 0 for other text."""
    if b"\n\0" in data:
        return data.rfind(b"\n\0") + 2
    return len(data) if data.startswith(codecs.BOM_UTF16_LE) or b"\0" in data[1::2] else 0


def _without_utf16(pipe: IO[bytes]) -> Iterator[bytes]:
    """Read a pipe in pieces. If its first line is UTF-16, convert all of it to UTF-8."""
    rest = iter(lambda: pipe.read(1 << 16), b"")
    start = b""
    for piece in rest:
        start += piece
        if len(start) > 1 and _LINE_END.search(start):
            break
    pieces = itertools.chain([start], rest)
    if _utf16_length(start):
        return map(str.encode, codecs.iterdecode(pieces, "utf-16-le", "replace"))
    return pieces


def _decoded(line: bytes, other: str) -> str:
    try:
        return line.decode("utf-8-sig")
    except UnicodeDecodeError:
        return line.decode(other, "replace")
