"""The studio's icon in each system's format, drawn from the one SVG."""

import io

from PIL import Image
from PySide6.QtCore import QBuffer, Qt
from PySide6.QtGui import QImage, QImageWriter, QPainter
from PySide6.QtSvg import QSvgRenderer

from installers.plan import CHECKOUT

SVG = CHECKOUT / "resources/icons/playpen.svg"
SIZES = (16, 24, 32, 48, 64, 128, 256)
_ICNS_SIZES = (32, 64, 128, 256, 512, 1024)


def png(size: int) -> bytes:
    image = QImage(size, size, QImage.Format.Format_ARGB32)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        QSvgRenderer(str(SVG)).render(painter)
    buffer = QBuffer()
    QImageWriter(buffer, b"png").write(image)
    return bytes(buffer.data().data())


def ico() -> bytes:
    return _packed("ICO", SIZES)


def icns() -> bytes:
    return _packed("ICNS", _ICNS_SIZES)


def _packed(kind: str, sizes: tuple[int, ...]) -> bytes:
    *smaller, largest = (Image.open(io.BytesIO(png(size))) for size in sizes)
    largest.save(file := io.BytesIO(), kind, append_images=smaller)
    return file.getvalue()
