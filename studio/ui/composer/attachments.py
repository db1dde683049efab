"""Reads what the creator attaches, and refuses what a message cannot hold before reading any."""

import os
import stat
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QMimeData
from PySide6.QtGui import QImage

from studio.base.errors import StudioError
from studio.base.records.conversation import File, Picture
from studio.chat.limits import MAX_FILE_BYTES, MAX_FILES, MAX_PICTURES
from studio.ui.widgets.pictures import bare_png, picture_from_file, picture_from_image
from studio.workspace.selection_text import Selection, places_in


class PointedPicture(Picture, frozen=True):
    """A picture of the part of the running game that the creator pointed at."""

    place: Selection


class PictureWithFile(Picture, frozen=True):
    """A picture made fit for the model, with its own file for the game."""

    file: File


Source = Path | QImage | tuple[QImage, Selection]
Attached = Picture | File

_PICTURE_ENDINGS = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp")
_PASTED_NAME = "pasted-picture.png"
_LIMIT = f"{MAX_FILE_BYTES >> 20} MB"  # A round figure, a little under what is taken.


def can_attach(offer: QMimeData) -> bool:
    """Whether a paste or a drop holds files or a picture, and is not to be taken as text.

    Office programs offer copied text as a picture too, and browsers add a picture's address.
    """
    text = offer.text().strip()
    is_picture = offer.hasImage() and (not text or text.startswith(("http:", "https:", "data:")))
    return is_picture or any(url.isLocalFile() for url in offer.urls())


def sources_in(offer: QMimeData) -> list[Source]:
    paths: list[Source] = [Path(url.toLocalFile()) for url in offer.urls() if url.isLocalFile()]
    return paths or [QImage(offer.imageData())]


def file_of(item: Attached) -> File | None:
    """Return the file that an attachment puts into the game, if any."""
    if isinstance(item, PictureWithFile):
        return item.file
    return item if isinstance(item, File) else None


def is_picture_name(name: str) -> bool:
    return name.lower().endswith(_PICTURE_ENDINGS)


def attachments_of(text: str, pictures: Sequence[Picture], files: Sequence[File]) -> list[Attached]:
    """Turn the parts of a message that was sent back into what was attached to it."""
    places = places_in(text)
    pointed = (
        PointedPicture(each.media_type, each.data, places[number]) if number in places else each
        for number, each in enumerate(pictures, 1)
    )
    return paired([*pointed, *files])


def paired(items: Sequence[Attached]) -> list[Attached]:
    """Join each picture's file to the first picture before it that has none."""
    joined: list[Attached] = []
    for item in items:
        alone = ((at, each) for at, each in enumerate(joined) if type(each) is Picture)
        if isinstance(item, File) and is_picture_name(item.name) and (found := next(alone, None)):
            at, picture = found
            joined[at] = PictureWithFile(picture.media_type, picture.data, item)
        else:
            joined.append(item)
    return joined


def read_attachments(sources: Sequence[Source], held: Sequence[Attached]) -> list[Attached]:
    """Read all of the sources, or raise StudioError.

    `held` counts towards the limits. It may block.
    """
    pictures = sum(map(_is_picture, (*held, *sources)))
    files = sum(isinstance(source, Path | QImage) for source in sources)
    files += sum(file_of(item) is not None for item in held)
    if pictures > MAX_PICTURES or files > MAX_FILES:
        raise StudioError(
            f"One message holds {MAX_PICTURES} pictures and {MAX_FILES} files.",
            "Choose fewer, or send them in several messages.",
        )
    try:
        total = _file_bytes(held)
        for path in (source for source in sources if isinstance(source, Path)):
            _check(path, found := path.stat())
            total += found.st_size
        _check_total(total)
        read = [_read(source) for source in sources]
        _check_total(_file_bytes([*held, *read]))  # A pasted picture has had no size until now.
        return read
    except OSError as error:
        name = Path(error.filename).name if error.filename else "A file"
        raise StudioError(f"{name} could not be read: {error.strerror}.") from None


def _file_bytes(items: Sequence[Attached]) -> int:
    return sum(len(file.data) for file in map(file_of, items) if file)


def _check_total(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise StudioError(
            f"One message holds {_LIMIT} of files in all.",
            "Choose fewer, or send them in several messages.",
        )


def _is_picture(item: Source | Attached) -> bool:
    if isinstance(item, Path):
        return is_picture_name(item.name)
    return not isinstance(item, File)


def _check(path: Path, found: os.stat_result) -> None:
    if stat.S_ISDIR(found.st_mode):
        raise StudioError(f"{path.name} is a folder.", "Attach the files in it, or a zip of it.")
    if not stat.S_ISREG(found.st_mode):
        raise StudioError(f"{path.name} is not an ordinary file, so it cannot be attached.")
    if found.st_size > MAX_FILE_BYTES:
        raise StudioError(
            f"{path.name} is larger than the {_LIMIT} that an attachment may be.",
            "Put it in the game’s folder, and tell the agent its name.",
        )


def _read(source: Source) -> Attached:
    if isinstance(source, tuple):
        picture = picture_from_image(source[0])
        return PointedPicture(picture.media_type, picture.data, source[1])
    if isinstance(source, QImage):
        if source.isNull():
            raise StudioError("That picture could not be read.", "Save it, and attach the file.")
        picture, pasted = picture_from_image(source), File(_PASTED_NAME, bare_png(source))
        return PictureWithFile(picture.media_type, picture.data, pasted)
    with open(source, "rb", opener=_without_waiting) as file:
        _check(source, os.fstat(file.fileno()))
        data = file.read(MAX_FILE_BYTES + 1)
        _check(source, os.fstat(file.fileno()))  # It may still be growing.
    if not _is_picture(source):
        return File(source.name, data)
    picture = picture_from_file(source.name, data)
    return PictureWithFile(picture.media_type, picture.data, File(source.name, data))


def _without_waiting(path: str, flags: int) -> int:
    """Open a file without blocking, in case it has become a pipe since it was checked."""
    return os.open(path, flags | getattr(os, "O_NONBLOCK", 0))
