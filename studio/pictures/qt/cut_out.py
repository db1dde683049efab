"""Makes a picture's plain background transparent."""

import re
import statistics

from PySide6.QtGui import QImage

from studio.pictures.qt.images import ARGB
from studio.pictures.regions import around, regions_of

_TOLERANCE = 44  # In any one channel. A generated "flat" colour wanders by about half of this.
_PLAIN_SHARE = 0.7  # Of the border. The subject may touch the rest.
_VIVID = 120  # Between the colour's strongest channel and its weakest.
_FRINGE = 2  # Pixels over which an edge blends into the background.
_RGBA = QImage.Format.Format_RGBA8888


def cut_out(image: QImage) -> QImage | None:
    """Remove the border's colour. Return None if the border has no one colour."""
    width, height = image.width(), image.height()
    rgba = image.convertToFormat(_RGBA)
    pixels = bytearray(rgba.constBits())
    border = _border(width, height)
    if sum(pixels[4 * at + 3] < 128 for at in border) >= len(border) / 4:
        return image
    colour = [statistics.median_low(pixels[4 * at + c] for at in border) for c in range(3)]
    apart = (
        pixels[c::4].translate(bytes(abs(value - colour[c]) for value in range(256)))
        for c in range(3)
    )
    distance = bytes(map(max, *apart))
    behind = distance.translate(bytes(255 * (value <= _TOLERANCE) for value in range(256)))
    if sum(bool(behind[at]) for at in border) < _PLAIN_SHARE * len(border):
        return None
    if max(colour) - min(colour) < _VIVID:  # The subject may well have white eyes, or a black hat.
        behind = _reached_from_border(behind, width, height)
    pixels[3::4] = behind.translate(bytes(reversed(range(256))))
    for found in re.finditer(rb"\xff", _fringe(behind, width)):
        at = found.start()
        rows = (at + row * width for row in range(-_FRINGE, _FRINGE + 1))
        solid = max(
            max(distance[max(0, n - _FRINGE) : max(0, n + _FRINGE + 1)], default=0) for n in rows
        )
        share = max(distance[at], 1) / max(solid, 1)
        mixed = zip(pixels[4 * at : 4 * at + 3], colour, strict=True)
        own = [min(255, max(0, round(back + (value - back) / share))) for value, back in mixed]
        pixels[4 * at : 4 * at + 4] = [*own, round(255 * share)]
    return QImage(pixels, width, height, _RGBA).convertToFormat(ARGB)


def _border(width: int, height: int) -> list[int]:
    total = width * height
    sides = (range(0, total, width), range(width - 1, total, width))
    return [*range(width), *range(total - width, total), *sides[0], *sides[1]]


def _reached_from_border(mask: bytes, width: int, height: int) -> bytes:
    reached = bytearray(len(mask))
    for runs in regions_of(mask, width):
        box = around(runs)
        if not (box.left and box.top) or box.right == width or box.bottom == height:
            for run in runs:
                start = run.top * width + run.left
                reached[start : start + run.width] = b"\xff" * run.width
    return bytes(reached)


def _fringe(mask: bytes, width: int) -> bytes:
    """Mark the pixels that are near the mask and not in it. A shift moves all pixels at once."""
    grown = bits = int.from_bytes(mask)
    for step in (8, 8 * width) * _FRINGE:
        grown |= grown << step | grown >> step
    return (grown & ~bits & ((1 << 8 * len(mask)) - 1)).to_bytes(len(mask))
