"""Small made-up pictures."""

import struct
import zlib


def png(width, height, colour_at, claims=None):
    """Make a PNG. `colour_at(x, y)` gives red, green and blue, or None for a transparent pixel."""

    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    def pixel(colour):
        return bytes((*colour, 255)) if colour else bytes(4)

    rows = (b"\0" + b"".join(pixel(colour_at(x, y)) for x in range(width)) for y in range(height))
    header = struct.pack(">IIBBBBB", *(claims or (width, height)), 8, 6, 0, 0, 0)
    body = chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(b"".join(rows)))
    return b"\x89PNG\r\n\x1a\n" + body + chunk(b"IEND", b"")


def sheet(columns, rows, side, colour=(255, 0, 0)):
    """Make a sprite sheet of squares, each two pixels inside its frame."""

    def colour_at(x, y):
        return colour if all(2 <= each % side < side - 2 for each in (x, y)) else None

    return png(columns * side, rows * side, colour_at)


def svg(colour):
    shape = f'<rect width="32" height="32" fill="{colour}"/>'
    return f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32">{shape}</svg>'
