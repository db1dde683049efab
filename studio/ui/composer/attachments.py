"""Reads what the creator attaches, and refuses what a message cannot hold before reading any."""

import os
import stat
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QMimeData
from PySide6.QtGui import QImage

from studio.base.conversation import File, Picture
from studio.base.errors import StudioError
from studio.chat.limits import MAX_FILE_BYTES, MAX_FILES, MAX_PICTURES
from studio.ui.widgets.pictures import picture_from_file, picture_from_image
from studio.workspace.selection_text import Selection


class PointedPicture(Picture, frozen=True):
    """A picture of the part of the running game that the creator pointed at."""

    place: Selection


Source = Path | QImage | tuple[QImage, Selection]
Attached = Picture | File

_PICTURE_ENDINGS = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp")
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


def read_attachments(sources: Sequence[Source], held: Sequence[Attached]) -> list[Attached]:
    """Read all of the sources, or raise StudioError.

    `held` counts towards the limits. It may block.
    """
    pictures = sum(map(_is_picture, (*held, *sources)))
    files = sum(isinstance(item, File | Path) for item in (*held, *sources))
    if pictures > MAX_PICTURES or files > MAX_FILES:
        raise StudioError(
            f"One message holds {MAX_PICTURES} pictures and {MAX_FILES} files.",
            "Choose fewer, or send them in several messages.",
        )
    try:
        total = sum(len(item.data) for item in held if isinstance(item, File))
        for path in (source for source in sources if isinstance(source, Path)):
            _check(path, found := path.stat())
            total += found.st_size
        if total > MAX_FILE_BYTES:
            raise StudioError(
                f"One message holds {_LIMIT} of files in all.",
                "Choose fewer, or send them in several messages.",
            )
        return [item for source in sources for item in _read(source)]
    except OSError as error:
        name = Path(error.filename).name if error.filename else "A file"
        raise StudioError(f"{name} could not be read: {error.strerror}.") from None


def _is_picture(item: Source | Attached) -> bool:
    if isinstance(item, Path):
        return item.suffix.lower() in _PICTURE_ENDINGS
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


def _read(source: Source) -> list[Attached]:
    """Read a source. A picture's file gives both: one for the model, and itself for the game."""
    if isinstance(source, tuple):
        picture = picture_from_image(source[0])
        return [PointedPicture(picture.media_type, picture.data, source[1])]
    if isinstance(source, QImage):
        if source.isNull():
            raise StudioError("That picture could not be read.", "Save it, and attach the file.")
        return [picture_from_image(source)]
    with open(source, "rb", opener=_without_waiting) as file:
        _check(source, os.fstat(file.fileno()))
        data = file.read(MAX_FILE_BYTES + 1)
        _check(source, os.fstat(file.fileno()))  # It may still be growing.
    shown = [picture_from_file(source.name, data)] if _is_picture(source) else []
    return [*shown, File(source.name, data)]


def _without_waiting(path: str, flags: int) -> int:
    """Open a file without blocking, in case it has become a pipe since it was checked."""
    return os.open(path, flags | getattr(os, "O_NONBLOCK", 0))
