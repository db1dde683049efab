"""Judges pictures of a game: whether two differ, and whether one shows anything."""

from collections.abc import Sequence

from PySide6.QtCore import QBuffer, QIODevice, QRect, QSize, Qt
from PySide6.QtGui import QImage, QImageWriter, QPainter

# Pictures differ if so many colour values are further apart than this: a changed digit, or a
# faint tint over a wide area. Less comes from rounding when layers are blended.
_NOTICEABLE = ((12, 32), (600, 4))
_BAND = 24  # Rows compared at once. Most bands are equal, and one that is not often settles it.
_EDGE = 12  # Room for a canvas's border and rounded corners.
_LARGE = 0.15  # Of the screen. A smaller flat canvas may be a sprite.
_SMALL_SIDE = 200
# Small pictures of one moment, drawn by two browsers, have fewer colour values so far apart.
_UNLIKE = ((9, 48), (900, 12))


def differ(one: QImage, other: QImage, *, limits: Sequence[tuple[int, int]] = _NOTICEABLE) -> bool:
    found = dict.fromkeys(limits, 0)
    for top in range(0, one.height(), _BAND):
        band = QRect(0, top, one.width(), _BAND)
        values = _differences(one.copy(band), other.copy(band))
        for count, apart in limits:
            found[count, apart] += len(values.translate(None, bytes(range(apart + 1))))
            if found[count, apart] >= count:
                return True
    return False


def no_larger_than(picture: QImage, side: int) -> QImage:
    how = (Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation)
    return (
        picture.scaled(side, side, *how)
        if max(picture.width(), picture.height()) > side
        else picture
    )


def small_picture(picture: QImage, size: QSize | None = None) -> QImage:
    """Shrink a picture until the screen's density and the edges of text no longer show."""
    size = size or picture.size().scaled(
        _SMALL_SIDE, _SMALL_SIDE, Qt.AspectRatioMode.KeepAspectRatio
    )
    how = (Qt.AspectRatioMode.IgnoreAspectRatio, Qt.TransformationMode.SmoothTransformation)
    small = picture.scaled(size, *how).convertToFormat(QImage.Format.Format_RGB32)
    small.setDevicePixelRatio(1)
    return small


def looks_like(picture: QImage, small_png: bytes) -> bool:
    """Whether a picture shows what a small one does. False if that cannot be read."""
    small = QImage.fromData(small_png).convertToFormat(QImage.Format.Format_RGB32)
    return not small.isNull() and not differ(
        small_picture(picture, small.size()), small, limits=_UNLIKE
    )


def _differences(one: QImage, other: QImage) -> bytes:
    """Return how far apart the colour values are. It paints over `one`."""
    if one == other:
        return b""
    with QPainter(one) as painter:
        painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_Difference)
        painter.drawImage(0, 0, other)
    colours = one.convertToFormat(QImage.Format.Format_RGB888)
    return bytes(colours.constBits())


def is_flat(picture: QImage, canvas: Sequence[int]) -> bool:
    """Whether it is one colour, or a page of one colour with a large canvas of another.

    `canvas` is the x, y, width and height of the page's largest one, or empty.
    """
    flat = picture.copy()
    flat.fill(picture.pixelColor(picture.rect().bottomRight()))
    area = QRect(*canvas).intersected(picture.rect()) if canvas else QRect()
    if area.width() * area.height() >= _LARGE * picture.width() * picture.height():
        around = area.adjusted(-_EDGE, -_EDGE, _EDGE, _EDGE).intersected(picture.rect())
        inside = area.adjusted(_EDGE, _EDGE, -_EDGE, -_EDGE)
        with QPainter(flat) as painter:
            painter.drawImage(around, picture, around)
            painter.fillRect(inside, picture.pixelColor(inside.center()))
    return not differ(picture, flat)


def as_png(picture: QImage) -> bytes:
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    writer = QImageWriter(buffer, b"png")
    writer.setCompression(25)  # Much faster than the default, and little larger.
    if not writer.write(picture):
        raise OSError(f"A picture could not be encoded: {writer.errorString()}")
    return bytes(buffer.data().data())
