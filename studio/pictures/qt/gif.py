"""Writes a GIF with Pillow, as Qt can only read one. Pillow is given bare pixels, never a file."""

import io
from collections.abc import Sequence

from PIL import Image
from PySide6.QtGui import QImage

from studio.pictures.film import MAX_GIF_BYTES, MakeGif
from studio.pictures.qt.images import BadPicture, decode

_COLOURS = 255  # The last of the 256 marks the pixels that a frame leaves as they were.


def run(job: MakeGif) -> bytes:
    if not job.frames:
        raise BadPicture("There are no frames.")
    frames = _in_one_palette([decode(each) for each in job.frames])
    while len(gif := _saved(frames, job.hundredths)) > MAX_GIF_BYTES and len(frames) > 1:
        frames = frames[: max(1, len(frames) * MAX_GIF_BYTES // len(gif))]
    return gif


def _in_one_palette(images: Sequence[QImage]) -> list[Image.Image]:
    """Reduce the frames' colours all together, so that nothing flickers."""
    size = images[0].size()
    width, height = size.width(), size.height()
    strip = Image.new("RGB", (width, height * len(images)))
    for number, image in enumerate(images):
        pixels = image.scaled(size).convertToFormat(QImage.Format.Format_RGBX8888)
        frame = Image.frombytes("RGB", (width, height), bytes(pixels.constBits()), "raw", "RGBX")
        strip.paste(frame, (0, number * height))
    # The usual median cut spends its colours on the sky, and dulls the hero.
    strip = strip.quantize(_COLOURS, Image.Quantize.FASTOCTREE)
    return [strip.crop((0, top, width, top + height)) for top in range(0, strip.height, height)]


def _saved(frames: Sequence[Image.Image], hundredths: int) -> bytes:
    file = io.BytesIO()
    frames[0].save(
        file, "GIF", save_all=True, append_images=frames[1:], duration=10 * hundredths, loop=0
    )
    return file.getvalue()
