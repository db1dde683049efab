"""Writes a GIF, which Qt can only read: https://www.w3.org/Graphics/GIF/spec-gif89a.txt

All frames share one palette, so nothing flickers, and each holds only the pixels that changed.
Pillow could write it, but the installers have no room for it under their size limit.
"""

import struct
from collections import Counter
from collections.abc import Iterator, Sequence

from PySide6.QtGui import QImage

from studio.pictures.film import MAX_GIF_BYTES, MakeGif
from studio.pictures.qt.images import BadPicture, decode

_UNCHANGED = 255  # The transparent colour, and so also the number of real ones.
_CLEAR, _END, _FIRST_CODE, _MAX_CODES = 256, 257, 258, 4096
_LOOP = b"\x21\xff\x0bNETSCAPE2.0\x03\x01\x00\x00\x00"
_SAME = bytes([_UNCHANGED]) + bytes(255)


def run(job: MakeGif) -> bytes:
    if not job.frames:
        raise BadPicture("There are no frames.")
    images = [decode(each) for each in job.frames]
    size = images[0].size()
    frames = [_pixels(each.scaled(size)) for each in images]
    counts = Counter[int]()
    for frame in frames:
        counts.update(frame)
    palette, index_of = _palette(counts)
    sides = struct.pack("<HH", size.width(), size.height())
    gif = b"GIF89a" + sides + b"\xf7\0\0" + palette.ljust(768, b"\0") + _LOOP
    # Each frame is left in place under the next.
    timing = b"\x21\xf9\x04\x05" + struct.pack("<HBB", job.hundredths, _UNCHANGED, 0)
    before = b""
    for frame in frames:
        indexes = bytes(map(index_of.__getitem__, frame))
        data = _compressed(_changes(indexes, before) if before else indexes)
        block = timing + b"\x2c\0\0\0\0" + sides + b"\0\x08" + b"".join(_blocks(data))
        if len(gif) + len(block) >= MAX_GIF_BYTES:
            break
        gif, before = gif + block, indexes
    return gif + b"\x3b"


def _pixels(image: QImage) -> Sequence[int]:
    """Give the pixels in 16 bits each, which leaves few enough colours to count."""
    image = image.convertToFormat(QImage.Format.Format_RGB16)
    data, step, used = bytes(image.constBits()), image.bytesPerLine(), 2 * image.width()
    return memoryview(b"".join(data[at : at + used] for at in range(0, len(data), step))).cast("H")


def _palette(counts: Counter[int]) -> tuple[bytes, list[int]]:
    """Choose colours by cutting the worst group in two, again and again. Also map to them."""
    rgb = {c: ((c >> 11) * 255 / 31, (c >> 5 & 63) * 255 / 63, (c & 31) * 255 / 31) for c in counts}
    weight = {c: count**0.5 for c, count in counts.items()}  # Or the sky would outvote the hero.

    def measured(colours: list[int]) -> tuple[float, int, list[float], list[int]]:
        total = sum(weight[c] for c in colours)
        mean = [sum(rgb[c][axis] * weight[c] for c in colours) / total for axis in range(3)]
        errors = [sum((rgb[c][a] - mean[a]) ** 2 * weight[c] for c in colours) for a in range(3)]
        return max(errors), errors.index(max(errors)), mean, colours

    groups = [measured(list(counts))]
    while len(groups) < _UNCHANGED and (worst := max(groups))[0] > 1:
        groups.remove(worst)
        _, axis, mean, colours = worst
        groups.append(measured([c for c in colours if rgb[c][axis] <= mean[axis]]))
        groups.append(measured([c for c in colours if rgb[c][axis] > mean[axis]]))
    index_of = [0] * (1 << 16)
    for index, (_, _, _, colours) in enumerate(groups):
        for colour in colours:
            index_of[colour] = index
    return bytes(round(part) for _, _, mean, _ in groups for part in mean), index_of


def _changes(indexes: bytes, before: bytes) -> bytes:
    """Make the pixels that stay transparent. Whole frames are taken as numbers, for speed."""
    now, length = int.from_bytes(indexes), len(indexes)
    same = (now ^ int.from_bytes(before)).to_bytes(length).translate(_SAME)
    return (now | int.from_bytes(same)).to_bytes(length)


def _compressed(indexes: bytes) -> bytes:
    """Compress with the format's LZW, whose codes grow from 9 to 12 bits."""
    out, table = bytearray(), dict[int, int]()
    held, bits, width, free, run = _CLEAR, 9, 9, _FIRST_CODE, indexes[0]
    for index in indexes[1:]:
        if longer := table.get(key := run << 8 | index):
            run = longer
            continue
        held, bits, run = held | run << bits, bits + width, index
        if free < _MAX_CODES:
            table[key], width, free = free, free.bit_length(), free + 1
        else:
            held, bits = held | _CLEAR << bits, bits + width
            table, width, free = {}, 9, _FIRST_CODE
        while bits >= 8:
            out.append(held & 255)
            held, bits = held >> 8, bits - 8
    held, bits = held | run << bits, bits + width
    held, bits = held | _END << bits, bits + min(free.bit_length(), 12)
    return bytes(out) + held.to_bytes((bits + 7) // 8, "little")


def _blocks(data: bytes) -> Iterator[bytes]:
    for at in range(0, len(data), 255):
        yield bytes([len(piece := data[at : at + 255])]) + piece
    yield b"\0"
