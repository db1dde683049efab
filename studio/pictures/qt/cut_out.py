"""Makes a picture's plain background transparent. A mask has a byte for each pixel: 255 or 0."""

import operator
import re
import statistics
from collections.abc import Callable

from PySide6.QtGui import QImage

from studio.pictures.qt.images import ARGB
from studio.pictures.regions import Box, around, regions_of

_TOLERANCE = 44  # In any one channel. A generated "flat" colour wanders by about half of this.
_LEAST_TOLERANCE = 12  # Beside a border that is quite even.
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
    plain = sorted(distance[at] for at in border if distance[at] <= _TOLERANCE)
    if len(plain) < _PLAIN_SHARE * len(border):
        return None
    close = min(_TOLERANCE, _LEAST_TOLERANCE + 2 * plain[len(plain) * 9 // 10])
    is_vivid = max(colour) - min(colour) >= _VIVID

    def is_behind(runs: list[Box]) -> bool:
        box = around(runs)
        if not (box.left and box.top) or box.right == width or box.bottom == height:
            return True
        inside = sorted(b"".join(distance[_span(run, width)] for run in runs))
        # A subject may well have white eyes, a black hat, or pink cheeks.
        return is_vivid and inside[len(inside) // 4] <= close

    behind = _chosen(_up_to(distance, _TOLERANCE if is_vivid else close), width, is_behind)
    if is_vivid:
        behind = _with_shadows(behind, pixels, colour, width)
    pixels[3::4] = _inverse(behind)
    for found in re.finditer(rb"\xff", _without(_grown(behind, width), behind)):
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


def _with_shadows(behind: bytes, pixels: bytearray, colour: list[int], width: int) -> bytes:
    """Add the shadows on the floor: low, wide patches of a darker shade of the background."""

    def is_shadow(runs: list[Box]) -> bool:
        box, below = around(runs), _span(runs[-1], width).start
        return box.width >= 3 * box.height and any(
            behind[below : below + 4 * _FRINGE * width : width]
        )

    top = max(colour)
    light = pixels[colour.index(top) :: 4]
    shade = _without(_without(_up_to(light, top), _up_to(light, top // 3)), behind)
    for c in {0, 1, 2} - {colour.index(top)}:
        expected = light.translate(bytes(min(255, n * colour[c] // top) for n in range(256)))
        off = bytes(map(abs, map(operator.sub, pixels[c::4], expected)))
        shade = _without(shade, _inverse(_up_to(off, _TOLERANCE // 2)))
    # The soft edge of a dark outline is such a shade too, but a thin one.
    thick = _inverse(_grown(_inverse(shade), width))
    shadows = _grown(_grown(_chosen(thick, width, is_shadow), width), width)
    return _inverse(_without(_inverse(behind), _without(shadows, _inverse(shade))))


def _chosen(mask: bytes, width: int, is_wanted: Callable[[list[Box]], bool]) -> bytes:
    """Keep those regions of a mask that are wanted."""
    chosen = bytearray(len(mask))
    for runs in filter(is_wanted, regions_of(mask, width)):
        for run in runs:
            chosen[_span(run, width)] = b"\xff" * run.width
    return bytes(chosen)


def _span(run: Box, width: int) -> slice:
    return slice(run.top * width + run.left, run.top * width + run.right)


def _up_to(values: bytes | bytearray, most: int) -> bytes:
    return bytes(values.translate(bytes(255 * (value <= most) for value in range(256))))


def _inverse(mask: bytes) -> bytes:
    return _up_to(mask, 0)


def _without(mask: bytes, other: bytes) -> bytes:
    return (int.from_bytes(mask) & ~int.from_bytes(other)).to_bytes(len(mask))


def _grown(mask: bytes, width: int) -> bytes:
    """Add the pixels that are near the mask. A shift moves all pixels at once."""
    grown = int.from_bytes(mask)
    for step in (8, 8 * width) * _FRINGE:
        grown |= grown << step | grown >> step
    return (grown & ((1 << 8 * len(mask)) - 1)).to_bytes(len(mask))
