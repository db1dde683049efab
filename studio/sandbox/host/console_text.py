"""Reads what a program of the system prints, in whichever encoding it chose.

On Windows wsl.exe prints UTF-16, newer tools UTF-8, and the rest the console's old code page.
"""

import codecs
import locale
import re
import sys
from collections.abc import Iterator
from typing import IO

_LINE_END = re.compile(rb"\r\n?|\n")  # A progress bar ends each of its states with "\r" alone.


def lines_of(pipe: IO[bytes], other_encoding: str | None = None) -> Iterator[str]:
    """Each line as soon as it is whole. One that is not UTF-8 is taken to be in the other."""
    other = other_encoding or ("oem" if sys.platform == "win32" else locale.getencoding())
    held, after_return = b"", False
    for piece in _narrowed(pipe):
        *lines, held = _LINE_END.split(
            held + (piece.removeprefix(b"\n") if after_return else piece)
        )
        after_return = piece.endswith(b"\r") if piece else after_return
        yield from (_decoded(line, other) for line in lines)
    if held:
        yield _decoded(held, other)


def _narrowed(pipe: IO[bytes]) -> Iterator[bytes]:
    """UTF-16 comes out as UTF-8. It shows by its mark, or by a zero byte near the start."""
    pieces = iter(lambda: pipe.read(1 << 16), b"")
    start = b""
    for piece in pieces:
        start += piece
        if len(start) > 1 and _LINE_END.search(start):
            break
    if not start.startswith(codecs.BOM_UTF16_LE) and b"\0" not in start[1::2]:
        yield start
        yield from pieces
        return
    decoder = codecs.getincrementaldecoder("utf-16-le")("replace")
    yield decoder.decode(start).encode()
    yield from (decoder.decode(piece).encode() for piece in pieces)


def _decoded(line: bytes, other: str) -> str:
    try:
        return line.decode("utf-8-sig")
    except UnicodeDecodeError:
        return line.decode(other, "replace")
