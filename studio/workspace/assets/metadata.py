"""Reads an asset's size or length from its header. No picture or sound is decoded here."""

import contextlib
import io
import os
import re
from typing import IO, BinaryIO, NamedTuple, cast

from studio.files.game_files import decode
from studio.runtimes.assets import AssetFormats
from studio.workspace.assets.formats import advice, ending_of, kind_of, unusable_format

_END_BYTES = 256 * 1024  # Of each end of a file, in which its format is looked for.
_HEADER_BYTES, _HEADER_READS = 8 << 20, 20_000  # A header may claim any length.
_LONGEST_SIDE, _LONGEST_SECONDS = 1 << 20, 100 * 3600
_SVG_ROOT = re.compile(r"<svg(\s[^<>]{0,8000})>")
_NUMBER = r"(\d{1,7}(?:\.\d+)?)"


class AssetMetadata(NamedTuple):
    """What an asset's header says, with zero for what is not known."""

    width: int = 0
    height: int = 0
    seconds: float = 0
    unusable: str = ""
    """The name of its format, if the game's runtime cannot use it."""
    advice: str = ""
    """What to do about that."""

    @property
    def extent(self) -> str:
        if self.width:
            return f"{self.width}×{self.height} px"
        if self.seconds >= 60:
            return "{} min {} s".format(*divmod(round(self.seconds), 60))
        return f"{round(self.seconds, 2):g} s" if self.seconds else ""


class LimitedReader(io.RawIOBase):
    """A file for a parser that believes what it reads. Raises OSError past its limits."""

    def __init__(self, file: IO[bytes], size: float, reads: float) -> None:
        self._file, self.bytes_left, self.reads_left = file, size, reads
        self._end = file.seek(0, os.SEEK_END)
        file.seek(0)

    def read(self, size: int = -1) -> bytes:
        rest = max(0, self._end - self._file.tell())
        size = rest if size < 0 else min(size, rest)
        self.bytes_left -= size
        self.reads_left -= 1
        if self.bytes_left < 0 or self.reads_left < 0:
            raise OSError("Its header is too long")
        return self._file.read(size)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def seekable(self) -> bool:
        return True


def measure(name: str, file: BinaryIO, formats: AssetFormats) -> AssetMetadata:
    kind = kind_of(name)
    if kind == "data":
        return AssetMetadata()
    head = file.read(_END_BYTES)
    file.seek(max(len(head), file.seek(0, os.SEEK_END) - _END_BYTES))
    unusable = unusable_format(formats, name, head, file.read(_END_BYTES))
    metadata = AssetMetadata(unusable=unusable, advice=unusable and advice(formats, name, unusable))
    header = cast("BinaryIO", LimitedReader(file, _HEADER_BYTES, _HEADER_READS))
    if kind == "picture":
        import imagesize

        sides = _svg_size(head) if ending_of(name) == "svg" else imagesize.get(header)
        if all(1 <= side <= _LONGEST_SIDE for side in sides):
            return metadata._replace(width=round(sides[0]), height=round(sides[1]))
    elif kind in ("sound", "video"):
        from tinytag import TinyTag, TinyTagException

        with contextlib.suppress(TinyTagException, OSError):
            seconds = TinyTag.get(name, header, tags=False).duration or 0
            return metadata._replace(seconds=seconds if 0 < seconds < _LONGEST_SECONDS else 0)
    return metadata


def _svg_size(head: bytes) -> tuple[float, float]:
    """Read an SVG's size. imagesize takes the first `width` that it meets, maybe a shape's."""
    root = _SVG_ROOT.search(decode(head[: 1 << 16]))
    for pattern in (
        rf"""^(?=.*\swidth=["']{_NUMBER}(?:px)?["'])(?=.*\sheight=["']{_NUMBER}(?:px)?["'])""",
        rf"""\sviewBox=["']\s*(?:[-\d.]+[\s,]+){{2}}{_NUMBER}[\s,]+{_NUMBER}""",
    ):
        if root and (found := re.search(pattern, root[1], re.DOTALL)):
            return float(found[1]), float(found[2])
    return 0, 0
