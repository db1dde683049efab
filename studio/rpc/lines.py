"""Splits a stream of bytes into lines, and never holds more than one line's limit. Does no I/O.

Every other stream of lines is read with asyncio's `readline`, and ends at a line that is too long.
This one must go on with the next line, and may be UTF-16, as Windows PowerShell saves a file.
"""

import codecs
from collections.abc import Iterator

from studio.base.text import encoding_of

MAX_LINE_BYTES = 64 * 2**20  # Holds all of a message's files, or all of its pictures, in base64.


class LineSplitter:
    """Skips blank lines, and yields None for a line as soon as it is known to be too long."""

    def __init__(self, limit: int = MAX_LINE_BYTES) -> None:
        self._limit = limit
        self._start: bytes | None = b""
        self._utf16: codecs.IncrementalDecoder | None = None
        self._line: bytearray | None = bytearray()

    def feed(self, chunk: bytes) -> Iterator[bytes | None]:
        """Yield the lines that a chunk completes. An empty chunk ends the stream and its line."""
        *ended, rest = (self._as_utf8(chunk) + (b"" if chunk else b"\n")).split(b"\n")
        for piece in ended:
            yield from self._add(piece)
            line = bytes(self._line or b"").removeprefix(codecs.BOM_UTF8).strip(b" \t\r")
            self._line = bytearray()
            if line:
                yield line
        yield from self._add(rest)

    def _add(self, piece: bytes) -> Iterator[None]:
        if self._line is not None:
            self._line += piece
            if len(self._line) - self._line.endswith(b"\r") > self._limit:
                self._line = None
                yield None

    def _as_utf8(self, chunk: bytes) -> bytes:
        is_last = not chunk
        if self._start is not None:
            chunk = self._start + chunk
            if len(chunk) < 2 and not is_last:
                self._start = chunk
                return b""
            self._start = None
            if encoding_of(chunk[:2]) == "utf-16":
                self._utf16 = codecs.getincrementaldecoder("utf-16")("replace")
        return self._utf16.decode(chunk, is_last).encode() if self._utf16 else chunk
