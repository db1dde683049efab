"""Redraws a picture at another's size, in the middle of the room that it is given."""

import base64
from xml.etree import ElementTree

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QImage, QPainter

from studio.pictures.fitting import Fit
from studio.pictures.qt import images
from studio.pictures.sheets import Box

_PIXEL_ART = 64  # A picture up to this size is enlarged with sharp pixels, as in the kit.
_SVG = (
    '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
    'width="{0}" height="{1}" viewBox="0 0 {0} {1}"><image x="{2}" y="{3}" width="{4}" '
    'height="{5}" style="image-rendering:{6}" xlink:href="data:image/png;base64,{7}"/></svg>\n'
)


def run(job: Fit) -> bytes:
    room = QSize(job.size.w, job.size.h)
    if not 0 < room.width() * room.height() <= images.MAX_PIXELS:
        raise images.BadPicture("The picture that it replaces is over 8192×8192 pixels.")
    image = images.decode(job.data, max(room.width(), room.height()))
    if job.as_svg:
        return _resized_svg(job.data, room) if images.is_svg(job.data) else _in_svg(image, room)
    canvas = images.blank(room.width(), room.height())
    with QPainter(canvas) as painter:
        drawn: dict[tuple[int, int], QImage] = {}
        for box in dict.fromkeys(job.frames) or [Box(0, 0, room.width(), room.height())]:
            if (box.w, box.h) not in drawn:
                drawn[box.w, box.h] = _scaled(image, QSize(box.w, box.h))
            part = drawn[box.w, box.h]
            left, top = (box.w - part.width()) // 2, (box.h - part.height()) // 2
            painter.drawImage(box.x + left, box.y + top, part)
    return images.encode(canvas)


def _scaled(image: QImage, room: QSize) -> QImage:
    size = image.size().scaled(room, Qt.AspectRatioMode.KeepAspectRatio).expandedTo(QSize(1, 1))
    larger, smaller = sorted((size.width(), image.width()), reverse=True)
    # Pixel art grows sharply, and shrinks so if it was only enlarged before.
    is_sharp = _is_pixel_art(image) and (size.width() == larger or larger % smaller == 0)
    modes = Qt.TransformationMode
    return image.scaled(
        size, mode=modes.FastTransformation if is_sharp else modes.SmoothTransformation
    )


def _is_pixel_art(image: QImage) -> bool:
    return min(image.width(), image.height()) <= _PIXEL_ART


def _in_svg(image: QImage, room: QSize) -> bytes:
    size = image.size().scaled(room, Qt.AspectRatioMode.KeepAspectRatio)
    spare = (room - size) / 2
    sides = (side for each in (room, spare, size) for side in (each.width(), each.height()))
    rendering = "pixelated" if _is_pixel_art(image) else "auto"
    return _SVG.format(*sides, rendering, base64.b64encode(images.encode(image)).decode()).encode()


def _resized_svg(data: bytes, room: QSize) -> bytes:
    own = images.load_svg(data).defaultSize()
    root = ElementTree.fromstring(data.strip(b" \t\r\n") if b"\0" not in data else data)
    root.attrib.setdefault("viewBox", f"0 0 {own.width()} {own.height()}")
    root.attrib |= {"width": str(room.width()), "height": str(room.height())}
    drawing: bytes = ElementTree.tostring(root)
    return drawing
