"""Finds the likely frames of a sprite sheet, from where it is transparent."""

import re
from collections.abc import Sequence

from studio.pictures.inspection import Grid

_SMALLEST_FRAME = 8
_IS_SOLID = bytes(opacity > 16 for opacity in range(256))


def find_grid(alpha: bytes, width: int) -> Grid | None:
    """Find the finest even grid whose lines cut through nothing. `alpha` is a byte a pixel."""
    solid = alpha.translate(_IS_SOLID)
    rows = [solid[start : start + width] for start in range(0, len(solid), width)]
    across = _divide([solid[x::width] for x in range(width)])
    down = _divide(rows)
    if across * down == 1:
        return None
    wide, high = width // across, len(rows) // down
    filled = sum(
        any(1 in row[x : x + wide] for row in rows[y : y + high])
        for y in range(0, len(rows), high)
        for x in range(0, width, wide)
    )
    return Grid(across, down, filled)


def _divide(lines: Sequence[bytes]) -> int:
    """Return into how many equal bands the lines of pixels fall."""
    used = bytes(1 in line for line in lines)
    runs = len(re.findall(b"\1+", used))
    for count in range(len(lines) // _SMALLEST_FRAME, 1, -1):
        size, rest = divmod(len(lines), count)
        starts = range(0, len(lines), size)
        if rest or runs < 2 or any(used[start - 1] and used[start] for start in starts[1:]):
            continue
        # A band that is empty, or whose art is a sliver, is part of a larger frame.
        if all(used[start : start + size].count(1) * 5 >= size for start in starts):
            return count
    return 1
