"""Cuts boxes out of a picture."""

from PySide6.QtCore import QRect

from studio.pictures.qt import images
from studio.pictures.slicing import Slice


def run(job: Slice) -> list[bytes]:
    image = images.decode(job.data)
    boxes = (QRect(*box) for box in job.boxes)
    return [
        images.encode(image.copy(box)) if box.isValid() and image.rect().contains(box) else b""
        for box in boxes
    ]
