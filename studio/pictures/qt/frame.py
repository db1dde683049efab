"""Fits a picture into a size, or fills that size with its middle."""

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QImage

from studio.pictures.film import FittedPicture, FitToSize
from studio.pictures.qt.images import ARGB, decode, encode


def run(job: FitToSize) -> FittedPicture:
    image, size = decode(job.data, max(job.width, job.height)), QSize(job.width, job.height)
    keep = Qt.AspectRatioMode.KeepAspectRatio
    if job.fills:
        middle = QRect(0, 0, 0, 0)
        middle.setSize(size.scaled(image.size(), keep).expandedTo(QSize(1, 1)))
        middle.moveCenter(image.rect().center())
        image = image.copy(middle.intersected(image.rect()))
    else:
        size = image.size().scaled(size.boundedTo(image.size()), keep).expandedTo(QSize(1, 1))
    image = image.scaled(size, mode=Qt.TransformationMode.SmoothTransformation).convertToFormat(
        ARGB
    )
    plain = QImage(image)
    plain.fill(image.pixelColor(0, 0))
    return FittedPicture(
        encode(image), plain == image, size.width(), size.height(), bytes(image.constBits())
    )
