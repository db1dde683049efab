"""Finds what may be a button in a picture, and measures how much of a picture has changed."""

import re
from collections.abc import Iterator

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QImage, QPainter

from studio.runtimes.playing.choices import is_in_top_corner
from studio.runtimes.playing.view import Control, Point, View

_FINE, _COARSE = (200, 152), (40, 30)  # Cells. Qt pads a row to a multiple of 4 bytes.
_EDGE_CONTRASTS = (70, 28)  # The first finds buttons on a busy background, the second faint ones.
_CHANGED = 16
_EDGE_RUN = re.compile(rb"\x01(?:\x00?\x01)*")  # The gap joins a word's letters.


def changed_share(one: QImage, other: QImage) -> float:
    """Return the part of the screen whose colour is clearly another."""
    if one == other:
        return 0
    cells = _difference(_shrunk(one, _COARSE), _shrunk(other, _COARSE), 0, 0)
    return sum(cell > _CHANGED for cell in cells) / len(cells)


def is_upright_change(one: QImage, other: QImage) -> bool:
    """Whether all that differs lies in a narrow upright strip, as when one small thing falls."""
    cells = _difference(_shrunk(one, _FINE), _shrunk(other, _FINE), 0, 0)
    changed = [divmod(index, _FINE[0]) for index, cell in enumerate(cells) if cell > _CHANGED]
    if not changed:
        return False
    rows, columns = [row for row, _ in changed], [column for _, column in changed]
    height, width = max(rows) - min(rows) + 1, max(columns) - min(columns) + 1
    return width < 0.15 * _FINE[0] and height > max(1.5 * width, 0.1 * _FINE[1])


def find_shapes(picture: QImage) -> list[Point]:
    """List the middles of outlines that have a button's size, the likeliest first."""
    small = _shrunk(picture, _FINE)
    edges = bytes(map(max, _difference(small, small, 1, 0), _difference(small, small, 0, 1)))
    width, height = _FINE
    ranked = []
    for contrast in _EDGE_CONTRASTS:
        for box in _outlines(edges.translate(bytes(value > contrast for value in range(256)))):
            if 6 <= box.width() <= 0.6 * width and 3 <= box.height() <= 0.3 * height:
                x, y = box.center().x() / width, box.center().y() / height
                oddness = abs(x - 0.5) + abs(y - 0.6) + 0.3 * (box.width() < 1.5 * box.height())
                ranked.append((oddness + 0.2 * (box.height() < 5), (x, y)))
    places: list[Point] = []
    for _, place in sorted(ranked):
        if not any(is_near(place, other) for other in places):
            places.append(place)
    return places


def is_near(one: Point, other: Point) -> bool:
    return abs(one[0] - other[0]) < 0.04 and abs(one[1] - other[1]) < 0.03


def _shrunk(picture: QImage, size: tuple[int, int]) -> QImage:
    smooth = Qt.TransformationMode.SmoothTransformation
    return picture.scaled(*size, Qt.AspectRatioMode.IgnoreAspectRatio, smooth)


def _difference(one: QImage, other: QImage, right: int, down: int) -> bytes:
    """Return, for each pixel, the largest difference in a colour from `other`, moved so far."""
    result = one.copy()
    with QPainter(result) as painter:
        painter.drawImage(right, down, other)
        painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_Difference)
        painter.drawImage(0, 0, one)
    colours = result.convertToFormat(QImage.Format.Format_RGB888)
    values = bytes(colours.constBits())
    return bytes(map(max, values[0::3], values[1::3], values[2::3]))


def _outlines(edges: bytes) -> Iterator[QRect]:
    """Yield the box around each group of edge cells that touch."""
    width, height = _FINE
    rows = [
        {run.span() for run in _EDGE_RUN.finditer(edges[top * width : (top + 1) * width])}
        for top in range(height)
    ]
    for top, row in enumerate(rows):
        while row:
            box, reached = QRect(), [(top, row.pop())]
            while reached:
                y, (left, right) = reached.pop()
                box |= QRect(left, y, right - left, 1)
                for near in (y - 1, y + 1):
                    if 0 <= near < height:
                        touching = {run for run in rows[near] if run[0] <= right and run[1] >= left}
                        rows[near] -= touching
                        reached += [(near, run) for run in touching]
            yield box


def unlabelled_shapes(view: View, picture: QImage) -> list[Control]:
    """List what looks like a button on a canvas, and is none of the controls that are known."""
    shapes = [Control("shape", "", at) for at in find_shapes(picture)] if view.has_canvas else []
    return [
        shape
        for shape in shapes
        if not (is_in_top_corner(shape) or any(is_near(shape.at, c.at) for c in view.controls))
    ]
