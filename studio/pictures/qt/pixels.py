"""Decodes a picture into bare pixels, and guesses its frames."""

import zlib

from PySide6.QtCore import QSize

from studio.pictures.frames import find_grid
from studio.pictures.pixels import MAX_SIDE, Pixels, ReadPixels
from studio.pictures.qt import images

_SVG_SIDE = 1024


def run(job: ReadPixels) -> Pixels:
    image, is_vector = images.decode(job.data, _SVG_SIDE), images.is_svg(job.data)
    size = images.load_svg(job.data).defaultSize() if is_vector else image.size()
    grid = None if is_vector else find_grid(images.alpha_of(image), image.width())
    if image.width() * image.height() > MAX_SIDE * MAX_SIDE:
        image = images.fitted(image, QSize(MAX_SIDE, MAX_SIDE)).convertToFormat(images.ARGB)
    packed = zlib.compress(image.constBits(), 1)
    return Pixels(
        size.width(), size.height(), is_vector, grid, image.width(), image.height(), packed
    )
