"""Turns bytes into a QImage and back, within limits, for every job."""

import base64
import contextlib
import re
import string
from collections.abc import Iterator
from xml.etree import ElementTree

from PySide6.QtCore import QBuffer, QByteArray, QIODevice, QSize, Qt
from PySide6.QtGui import QColor, QImage, QImageReader, QPainter
from PySide6.QtSvg import QSvgRenderer

from studio.base.text import decode_text

MAX_PIXELS = 8192 * 8192
ARGB = QImage.Format.Format_ARGB32

_FORMATS = (b"png", b"jpeg", b"gif", b"webp", b"bmp", b"ico")
_SHEET_BACKGROUND = "#66718a"  # Both white and black art show against it.
_SVG = "http://www.w3.org/2000/svg"

ElementTree.register_namespace("", _SVG)
ElementTree.register_namespace("xlink", "http://www.w3.org/1999/xlink")


class BadPicture(Exception):
    """Says in a sentence, for a person or a model, why a job cannot be done."""


def is_svg(data: bytes) -> bool:
    return decode_text(data[:4096]).lstrip(f"\0{string.whitespace}").startswith("<")


def decode(data: bytes, svg_side: int = 512) -> QImage:
    """Decode a picture as ARGB32. An SVG is drawn with `svg_side` as its longer side."""
    if is_svg(data):
        return draw_svg(load_svg(data), QSize(svg_side, svg_side))
    source = QBuffer()
    source.setData(data)
    reader = _reader(source)
    if (size := reader.size()).width() * size.height() > MAX_PIXELS:
        raise BadPicture(
            f"It is {size.width()}×{size.height()} pixels, and the limit is 8192×8192."
        )
    if (image := reader.read()).isNull():
        raise BadPicture("It is damaged or cut short.")
    return image.convertToFormat(ARGB)


def encode(image: QImage, kind: str = "PNG") -> bytes:
    """Encode the bare pixels, without what a file said of where and when it was made."""
    image = image.convertToFormat(ARGB)
    pixels = QImage(image.constBits(), image.width(), image.height(), ARGB)
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    pixels.save(buffer, kind)  # type: ignore[call-overload]  # The stubs ask for bytes, wrongly.
    return bytes(buffer.data().data())


def blank(width: int, height: int) -> QImage:
    image = QImage(width, height, ARGB)
    image.fill(0)
    return image


@contextlib.contextmanager
def sheet_painter(sheet: QImage, letter_height: int) -> Iterator[QPainter]:
    """Give a sheet of pictures its background, and a painter that writes their labels."""
    sheet.fill(QColor(_SHEET_BACKGROUND))
    with QPainter(sheet) as painter:
        font = painter.font()
        font.setPixelSize(letter_height)
        painter.setFont(font)
        painter.setPen(QColor("white"))
        yield painter


def alpha_of(image: QImage) -> bytes:
    """Return each pixel's opacity, row by row."""
    rgba = image.convertToFormat(QImage.Format.Format_RGBA8888)
    return bytes(rgba.constBits())[3::4]


def fitted(image: QImage, room: QSize) -> QImage:
    """Scale a picture to fit: sharply and by a whole number if it grows, smoothly if it shrinks."""
    keep = Qt.AspectRatioMode.KeepAspectRatio
    if times := min(room.width() // image.width(), room.height() // image.height()):
        return image.scaled(image.size() * times, keep, Qt.TransformationMode.FastTransformation)
    size = image.size().scaled(room, keep).expandedTo(QSize(1, 1))
    return image.scaled(size, mode=Qt.TransformationMode.SmoothTransformation)


def load_svg(data: bytes) -> QSvgRenderer:
    """Load an SVG without the files that it names, which Qt would read from the disk."""
    try:
        root = ElementTree.fromstring(data.strip(b" \t\r\n") if b"\0" not in data else data)
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise BadPicture(f"The text of this SVG file has a mistake ({error}).") from None
    for element in root.iter():
        for name, address in list(element.attrib.items()):
            if name.endswith("href") and not _is_inside(element, address):
                del element.attrib[name]
    renderer = QSvgRenderer(QByteArray(ElementTree.tostring(root)))
    if not renderer.isValid() or renderer.defaultSize().isEmpty():
        raise BadPicture("It looks like an SVG file, but holds no drawing.")
    return renderer


def draw_svg(renderer: QSvgRenderer, room: QSize) -> QImage:
    size = renderer.defaultSize().scaled(room, Qt.AspectRatioMode.KeepAspectRatio)
    image = blank(max(1, size.width()), max(1, size.height()))
    with QPainter(image) as painter:
        renderer.render(painter)
    return image


def _reader(source: QBuffer) -> QImageReader:
    reader = QImageReader(source)
    reader.setAutoTransform(True)
    if bytes(reader.format().data()) not in _FORMATS:
        raise BadPicture("It is not a PNG, JPEG, GIF, WebP, BMP, ICO or SVG file.")
    return reader


def _is_inside(element: ElementTree.Element, address: str) -> bool:
    """Tell whether an address in an SVG names a part of it, or holds a picture that is no SVG."""
    if not element.tag.lower().endswith("image"):
        return address.startswith("#")
    if not (embedded := re.match(r"data:image/(?:png|jpeg|gif|webp);base64,(.*)", address, re.S)):
        return False
    source = QBuffer()
    try:
        source.setData(base64.b64decode(embedded[1]))
        _reader(source)
    except (BadPicture, ValueError):
        return False
    return True
