import io
import random

from PIL import Image, ImageSequence
from PySide6.QtCore import QBuffer
from PySide6.QtGui import QImage, QImageReader

from studio.pictures.film import FitToSize, MakeGif
from studio.pictures.qt import frame, gif
from tests.support.samples.art import png


def frames_of(data):
    source = QBuffer()
    source.setData(data)
    reader = QImageReader(source, b"gif")
    return [reader.read() for _ in range(reader.imageCount())]


def noise(seed):
    """Paint what compresses badly, under a band that stays."""
    chance = random.Random(seed)
    return lambda x, y: (*chance.choices((0, 80, 170, 255), k=3),) if y > 9 else (x, 0, 99)


def test_qt_reads_back_every_frame_of_a_gif_and_a_large_one_ends_early(monkeypatch):
    pictures = [png(151, 120, noise(seed)) for seed in (1, 2, 3)]
    data = gif.run(MakeGif(pictures, 10))
    for read, picture in zip(frames_of(data), pictures, strict=True):
        given = QImage.fromData(picture).convertToFormat(read.format())
        pairs = zip(bytes(read.constBits()), bytes(given.constBits()), strict=True)
        assert max(abs(one - other) for one, other in pairs) <= 8
    monkeypatch.setattr(gif, "MAX_GIF_BYTES", len(data) - 1)
    assert len(frames_of(gif.run(MakeGif(pictures, 10)))) == 2


def test_a_gif_loops_at_its_pace_and_stores_only_what_changes():
    ground = png(151, 120, noise(1))
    still = gif.run(MakeGif([ground], 10))
    same = noise(1)
    corners = png(151, 120, lambda x, y: (same(x, y), (9, 250, 9))[x + y in (0, 269)])
    data = gif.run(MakeGif([ground, corners, corners], 10))
    assert len(data) - len(still) < len(still) / 8
    with Image.open(io.BytesIO(data)) as film:
        assert film.info["loop"] == 0
        assert [each.info["duration"] for each in ImageSequence.Iterator(film)] == [100, 200]


def test_a_cover_is_the_middle_at_just_its_size():
    wide = png(90, 10, lambda x, y: (0, 255, 0) if 30 < x < 60 else (255, 0, 0))
    cover, fitted = (
        frame.run(FitToSize(wide, 63, 50, fills=True)),
        frame.run(FitToSize(wide, 45, 50)),
    )
    assert (cover.is_flat, fitted.is_flat) == (True, False)
    assert QImage.fromData(cover.png).size().toTuple() == (63, 50)
    assert QImage.fromData(fitted.png).size().toTuple() == (45, 5)
