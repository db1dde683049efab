"""Changes to one level's rows. Each function returns new rows, all of one length."""

from collections.abc import Container, Iterable

Rows = tuple[str, ...]
Cell = tuple[int, int]
"""A column and a row, from the top left."""


def painted(rows: Rows, cells: Iterable[Cell], symbol: str) -> Rows:
    changed: dict[int, list[str]] = {}
    for x, y in cells:
        if 0 <= y < len(rows) and 0 <= x < len(rows[0]):
            if y not in changed:
                changed[y] = list(rows[y])
            changed[y][x] = symbol
    return tuple("".join(changed[y]) if y in changed else row for y, row in enumerate(rows))


def moved(rows: Rows, cell: Cell, symbol: str, empty: str) -> Rows:
    """Put a tile on this cell, and take it off every other."""
    return painted(tuple(row.replace(symbol, empty) for row in rows), [cell], symbol)


def cleared(rows: Rows, kept: Container[str], empty: str) -> Rows:
    """Erase all but the `kept` tiles, and the stretch of ground that each stands on."""
    stays = {(x, y) for y, row in enumerate(rows) for x, tile in enumerate(row) if tile in kept}
    for x, y in list(stays):
        if y + 1 < len(rows):
            stays |= {(near, y + 1) for near, _ in area_at((rows[y + 1],), (x, 0))}
    return tuple(
        "".join(tile if (x, y) in stays else empty for x, tile in enumerate(row))
        for y, row in enumerate(rows)
    )


def area_at(rows: Rows, cell: Cell) -> set[Cell]:
    """Find the cells that hold the same tile as this one, and join it side by side."""
    symbol, width, height = rows[cell[1]][cell[0]], len(rows[0]), len(rows)
    found, waiting = {cell}, [cell]
    while waiting:
        x, y = waiting.pop()
        for near in ((x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)):
            is_inside = 0 <= near[0] < width and 0 <= near[1] < height
            if is_inside and near not in found and rows[near[1]][near[0]] == symbol:
                found.add(near)
                waiting.append(near)
    return found


def line_between(start: Cell, end: Cell) -> list[Cell]:
    """List the cells that a quick drag has crossed."""
    across, down = end[0] - start[0], end[1] - start[1]
    steps = max(abs(across), abs(down), 1)
    return [
        (start[0] + round(across * step / steps), start[1] + round(down * step / steps))
        for step in range(steps + 1)
    ]


def resized(rows: Rows, size: Cell, empty: str, *, at_left: bool, at_top: bool) -> Rows:
    """Add or cut columns and rows, by default at the right and at the bottom."""
    width, height = size
    kept = [
        row.rjust(width, empty)[-width:] if at_left else row.ljust(width, empty)[:width]
        for row in (rows[-height:] if at_top else rows[:height])
    ]
    new = [empty * width] * (height - len(kept))
    return (*new, *kept) if at_top else (*kept, *new)
