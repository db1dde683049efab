"""Pictures from the creator, made fit for any model; and pictures on the screen."""

from PySide6.QtCore import QBuffer, QIODevice, Qt
from PySide6.QtGui import QImage, QImageReader, QPixmap
from PySide6.QtWidgets import QLabel

from studio.base.errors import StudioError
from studio.base.records.conversation import Picture

_LONGEST_SIDE = 1568  # Models scale larger pictures down to about this anyway.
_PNG_BYTES = 1 << 20  # Above this it is a photograph, and goes as a JPEG.


def picture_from_file(name: str, data: bytes) -> Picture:
    source = QBuffer()
    source.setData(data)
    reader = QImageReader(source)
    reader.setAutoTransform(True)
    image = reader.read()
    if image.isNull():
        raise StudioError(
            f"{name} could not be read as a picture: {reader.errorString()}.",
            "Choose a PNG, JPEG, GIF or WebP file.",
            code="bad_picture",
        )
    return picture_from_image(image)


def picture_from_image(image: QImage) -> Picture:
    if max(image.width(), image.height()) > _LONGEST_SIDE:
        image = _scaled(image, _LONGEST_SIDE)
    data = bare_png(image)
    if len(data) <= _PNG_BYTES:
        return Picture("image/png", data)
    return Picture("image/jpeg", encoded(QImage.fromData(data), "JPEG"))


def bare_png(image: QImage) -> bytes:
    """Encode the pixels alone, which leaves behind where and when a photograph was taken."""
    image = image.convertToFormat(QImage.Format.Format_ARGB32)
    return encoded(QImage(image.constBits(), image.width(), image.height(), image.format()), "PNG")


def small_pixmap(picture: Picture, side: int) -> QPixmap:
    image = QImage.fromData(picture.data)
    pixmap = QPixmap() if image.isNull() else QPixmap.fromImage(_scaled(image, 2 * side))
    pixmap.setDevicePixelRatio(2)
    return pixmap


def picture_label(picture: Picture, side: int) -> QLabel:
    shown = QLabel(pixmap=small_pixmap(picture, side))
    shown.setAccessibleName("Picture")
    return shown


def _scaled(image: QImage, side: int) -> QImage:
    smooth = Qt.TransformationMode.SmoothTransformation
    return image.scaled(side, side, Qt.AspectRatioMode.KeepAspectRatio, smooth)


def encoded(image: QImage, kind: str) -> bytes:
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    image.save(buffer, kind)  # type: ignore[call-overload]  # The stubs ask for bytes, wrongly.
    return bytes(buffer.data().data())
