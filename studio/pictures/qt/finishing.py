"""Cuts a generated picture out, finds its frames, and packs them into one row."""

import math
import re
from collections.abc import Iterable, Iterator

from PySide6.QtCore import QSize
from PySide6.QtGui import QImage, QPainter

from studio.pictures.finishing import MAX_SIDE, THUMBNAIL_SIDE, Finish, Finished, grid_for
from studio.pictures.qt.cut_out import cut_out
from studio.pictures.qt.images import BadPicture, alpha_of, blank, decode, encode, fitted
from studio.pictures.regions import Box, around, frames_among, shapes_in

_MAX_SHEET_WIDTH = 4096  # Some phones take no wider texture.
_VISIBLE = bytes(255 * (alpha > 24) for alpha in range(256))  # A service leaves a faint haze.


def run(job: Finish) -> Finished:
    image = _within(decode(job.data, svg_side=1024), MAX_SIDE)
    cut = (_cut_out_sheet if job.frames > 1 else cut_out)(image) if job.cut_out else None
    if cut is None:
        frames, margin = [_part(image, box) for box in _grid(image, job.frames)], 0
    else:  # The margin keeps a frame's neighbour from bleeding in when a game scales it.
        frames, margin = _aligned([_part(cut, box) for box in _boxes(cut, job.frames)]), 1
    side = min(job.side, _MAX_SHEET_WIDTH // len(frames)) - 2 * margin
    frames = [_within(frame, side) for frame in frames]
    width, height = frames[0].width() + 2 * margin, frames[0].height() + 2 * margin
    sheet = blank(width * len(frames), height)
    with QPainter(sheet) as painter:
        for index, frame in enumerate(frames):
            painter.drawImage(index * width + margin, margin, frame)
    kept = job.cut_out and cut is None
    return Finished(encode(sheet), len(frames), width, height, kept, _thumbnail(frames))


def _cut_out_sheet(image: QImage) -> QImage | None:
    """Cut a sheet out, without the lines that a model may rule around and between its frames."""
    edge = min(image.width(), image.height()) // 100
    if (cut := cut_out(image.copy(image.rect().adjusted(edge, edge, -edge, -edge)))) is None:
        return None
    alpha, width, height = alpha_of(cut).translate(_VISIBLE), cut.width(), cut.height()

    def ruled(lines: Iterable[bytes]) -> Iterator[tuple[int, int]]:
        is_full = bytes(line.count(0) <= len(line) // 50 for line in lines)
        for found in re.finditer(rb"\x01+", is_full):
            if len(found[0]) <= 2 * edge:
                yield found.start() - edge // 2, len(found[0]) + edge

    with QPainter(cut) as painter:
        painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_Clear)
        for x, thickness in ruled(alpha[x::width] for x in range(width)):
            painter.fillRect(x, 0, thickness, height, "black")
        for y, thickness in ruled(alpha[y * width : (y + 1) * width] for y in range(height)):
            painter.fillRect(0, y, width, thickness, "black")
    return cut


def _boxes(image: QImage, frames: int) -> list[Box]:
    if not (shapes := _shapes(image)):
        raise BadPicture("It is blank.")
    if frames == 1:
        return [around(shapes)]
    if found := frames_among(shapes, frames):
        return found
    boxes = []
    for cell in _grid(image, frames):
        if shapes := _shapes(_part(image, cell)):
            x, y, box = cell.left, cell.top, around(shapes)
            boxes.append(Box(x + box.left, y + box.top, x + box.right, y + box.bottom))
    return boxes or [around(_shapes(image))]


def _shapes(image: QImage) -> list[Box]:
    return shapes_in(alpha_of(image).translate(_VISIBLE), image.width())


def _grid(image: QImage, frames: int) -> list[Box]:
    columns, rows = grid_for(frames)
    width, height = image.width() // columns, image.height() // rows
    if not width or not height:
        raise BadPicture(f"It is too small to hold {frames} frames.")
    corners = ((n % columns * width, n // columns * height) for n in range(frames))
    return [Box(x, y, x + width, y + height) for x, y in corners]


def _part(image: QImage, box: Box) -> QImage:
    return image.copy(box.left, box.top, box.width, box.height)


def _aligned(frames: list[QImage]) -> list[QImage]:
    """Put frames on equal canvases, with their feet on one line and their weight in one column.

    The middle of a box would make the body jitter whenever an arm swings out.
    """
    middles = [_centre_of_weight(frame) for frame in frames]
    left, height = max(middles), max(frame.height() for frame in frames)
    right = max(frame.width() - middle for frame, middle in zip(frames, middles, strict=True))
    return [
        frame.copy(middle - left, frame.height() - height, left + right, height)
        for frame, middle in zip(frames, middles, strict=True)
    ]


def _centre_of_weight(frame: QImage) -> int:
    alpha, width = alpha_of(frame), frame.width()
    weights = [sum(alpha[x::width]) for x in range(width)]
    return round(sum(x * weight for x, weight in enumerate(weights)) / sum(weights))


def _within(image: QImage, side: int) -> QImage:
    if max(image.width(), image.height()) <= side:
        return image
    return fitted(image, QSize(side, side))


def _thumbnail(frames: list[QImage]) -> bytes:
    columns = math.ceil(math.sqrt(len(frames)))
    cell, rows = THUMBNAIL_SIDE // columns, -(-len(frames) // columns)
    thumbnail, top = blank(THUMBNAIL_SIDE, THUMBNAIL_SIDE), (THUMBNAIL_SIDE - rows * cell) // 2
    with QPainter(thumbnail) as painter:
        for index, frame in enumerate(frames):
            small = fitted(frame, QSize(cell, cell))
            x = index % columns * cell + (cell - small.width()) // 2
            painter.drawImage(
                x, top + index // columns * cell + (cell - small.height()) // 2, small
            )
    rgba = thumbnail.convertToFormat(QImage.Format.Format_RGBA8888)
    return bytes(rgba.constBits())
