"""Finds the connected regions of a mask, and groups them into the frames of a sheet. No Qt."""

import itertools
import math
import re
from typing import NamedTuple

_MAX_REGIONS = 100  # Grouping compares every pair, again and again.
_SPECK = 0.002  # Of the largest region's area.


class Box(NamedTuple):
    """A rectangle without its right and bottom edge, and how many pixels of it are filled."""

    left: int
    top: int
    right: int
    bottom: int
    area: int = 0

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    def gap_to(self, other: "Box") -> float:
        across = max(0, self.left - other.right, other.left - self.right)
        return math.hypot(across, max(0, self.top - other.bottom, other.top - self.bottom))


def around(boxes: list[Box]) -> Box:
    left, top, right, bottom, area = zip(*boxes, strict=True)
    return Box(min(left), min(top), max(right), max(bottom), sum(area))


def regions_of(mask: bytes, width: int) -> list[list[Box]]:
    """List the regions of a mask's non-zero bytes, each as its runs: boxes one pixel high."""
    runs: list[Box] = []
    parents: list[int] = []

    def root(run: int) -> int:
        while parents[run] != run:
            parents[run] = parents[parents[run]]
            run = parents[run]
        return run

    above = 0
    for y in range(len(mask) // width):
        first = len(runs)
        for found in re.finditer(rb"[^\0]+", mask[y * width : (y + 1) * width]):
            left, right = found.span()
            parents.append(own := len(runs))
            runs.append(Box(left, y, right, y + 1, right - left))
            while above < first and runs[above].right <= left:
                above += 1
            for other in range(above, first):
                if runs[other].left >= right:
                    break
                parents[root(other)] = root(own)
        above = first
    regions: dict[int, list[Box]] = {}
    for index, run in enumerate(runs):
        regions.setdefault(root(index), []).append(run)
    return list(regions.values())


def shapes_in(mask: bytes, width: int) -> list[Box]:
    """List the boxes of a mask's regions, largest first, without specks."""
    boxes = sorted(map(around, regions_of(mask, width)), key=lambda box: -box.area)
    return [box for box in boxes if box.area >= _SPECK * boxes[0].area]


def frames_among(shapes: list[Box], wanted: int) -> list[Box] | None:
    """Group shapes into frames, in reading order. Return None if they cannot be told apart.

    A model keeps neither to a grid nor always to the number, so there may be more or fewer.
    """
    frames = shapes[:_MAX_REGIONS]

    def are_two_figures(a: Box, b: Box) -> bool:
        is_large = min(a.area, b.area) > 0.4 * shapes[0].area
        return is_large and a.gap_to(b) > 0.1 * min(a.width, a.height)

    while len(frames) > wanted:
        pairs = [pair for pair in itertools.combinations(frames, 2) if not are_two_figures(*pair)]
        if not pairs:
            break
        nearest = min(pairs, key=lambda pair: pair[0].gap_to(pair[1]))
        frames = [*(each for each in frames if each not in nearest), around(list(nearest))]
    areas = [each.area for each in frames]
    if len(frames) < wanted and (len(frames) == 1 or max(areas) > 1.6 * min(areas)):
        return None
    rows: list[list[Box]] = []
    for frame in sorted(frames, key=lambda box: box.top + box.bottom):
        if not rows or frame.top >= max(each.bottom - each.height // 4 for each in rows[-1]):
            rows.append([])
        rows[-1].append(frame)
    return [frame for row in rows for frame in sorted(row)]
