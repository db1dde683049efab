"""Reads the file that is to replace an asset, and makes it fit the asset's place in the game."""

import contextlib
import io
import math
from pathlib import Path
from typing import NamedTuple

from studio.base.errors import StudioError
from studio.games.checkpoints.exclusions import MAX_FILE_BYTES
from studio.pictures.fitting import Fit
from studio.pictures.pixels import ReadPixels
from studio.pictures.sheets import MAX_JSON_BYTES, Sheet, Size, sheet_in
from studio.pictures.worker import PictureWorker
from studio.runtimes.detect import runtime_for
from studio.workspace.assets.formats import ending_of, kind_of
from studio.workspace.assets.import_scan import open_original
from studio.workspace.assets.metadata import AssetMetadata, measure
from studio.workspace.assets.names import printable


class Replacement(NamedTuple):
    data: bytes
    ending: str
    size: Size | None = None
    """A picture's size, if its header gives it."""
    frames: bytes = b""
    """The JSON of frames that came with it."""


def size_of(metadata: AssetMetadata) -> Size | None:
    return Size(metadata.width, metadata.height) if metadata.width and metadata.height else None


def read_replacement(game: Path, path: str, source: Path) -> Replacement:
    """Read a file of the creator's. Blocks. Raises StudioError if it cannot replace this asset."""
    name, kind = printable(source.name), kind_of(path)
    if kind_of(source.name) != kind:
        raise StudioError(f"{name} is not a {kind}.", f"Choose a {kind}.")
    try:
        with open_original(source.resolve()) as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise StudioError(f"{name} cannot be read: {error.strerror}.") from None
    if not 0 < len(data) <= MAX_FILE_BYTES:
        why = f"larger than {MAX_FILE_BYTES >> 20} MB" if data else "empty"
        raise StudioError(f"{name} is {why}.", "Choose another file.")
    metadata = measure(source.name, io.BytesIO(data), runtime_for(game).asset_formats)
    if metadata.unusable:
        raise StudioError(f"{name} was not used.", metadata.advice)
    if kind != "picture":
        return Replacement(data, ending_of(source.name))
    return Replacement(data, ending_of(source.name), size_of(metadata), frames_with(source))


def frames_with(source: Path) -> bytes:
    """Return the JSON of frames that lies beside a picture of the creator's, if any. Blocks."""
    with contextlib.suppress(OSError), open_original(source.resolve().with_suffix(".json")) as file:
        data = file.read(MAX_JSON_BYTES + 1)
        return data if sheet_in(data) else b""
    return b""


def is_same_shape(one: Size, other: Size) -> bool:
    return math.isclose(one.w * other.h, other.w * one.h, rel_tol=0.01)


async def fitted(
    new: Replacement, path: str, size: Size | None, sheet: Sheet | None, keeps_size: bool
) -> Replacement:
    """Make a picture fit the place of the one at `path`, which has this size and these frames.

    A browser tells other formats by their content, but code loads an SVG in ways of its own.
    So an SVG stays one, and no other picture becomes one.
    """
    as_svg = ending_of(path) == "svg"
    if new.ending == "avif" and keeps_size and not as_svg:  # Only the browser decodes it.
        return new
    async with PictureWorker() as worker:
        seen = await worker.run(ReadPixels(new.data))  # A damaged file replaces nothing.
        own = Size(seen.width, seen.height)
        wanted = own if keeps_size or not size else size
        if wanted == own and as_svg == seen.is_vector:
            return new._replace(size=own)
        is_one_figure = sheet and not keeps_size and not is_same_shape(own, wanted)
        boxes = [each.frame for each in sheet.frames] if sheet and is_one_figure else []
        data = await worker.run(Fit(new.data, wanted, as_svg, boxes))
    return Replacement(
        data, "svg" if as_svg else "png", wanted, new.frames if wanted == own else b""
    )
