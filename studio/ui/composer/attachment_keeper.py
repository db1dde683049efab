"""Stores the attachments of drafts without holding up the window."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait

from studio.base.errors import StudioError
from studio.base.records.conversation import File, Picture
from studio.base.text import whole_text
from studio.chat.store.draft_attachments import DraftAttachment, keep_attachments, load_attachments
from studio.ui.composer.attachments import (
    Attached,
    PictureWithFile,
    PointedPicture,
    file_of,
    paired,
)
from studio.ui.widgets.operations import Operations

_writer = ThreadPoolExecutor(1)  # One thread, so that the latest write is also the last.


class AttachmentKeeper:
    def __init__(self, operations: Operations) -> None:
        self._operations = operations
        self._writing: Future[None] | None = None
        self._unstored: dict[str, list[Attached]] = {}
        """What each draft holds, until it is known to be on disk."""

    def load(self, place: str) -> list[Attached]:
        if place in self._unstored:
            return self._unstored[place]
        return paired([item for each in load_attachments(place) if (item := _as_held(each))])

    def keep(self, place: str, items: Sequence[Attached]) -> None:
        """Begin to store a draft's attachments. A failure is presented."""
        held = self._unstored[place] = list(items)
        writing = self._writing = _writer.submit(keep_attachments, place, [*map(_as_stored, held)])

        async def follow() -> None:
            try:
                await asyncio.shield(asyncio.wrap_future(writing))
            except StudioError as error:
                raise StudioError(
                    "Your attachments could not be kept for later.",
                    error.next_step,
                ) from error
            if self._unstored.get(place) is held:
                del self._unstored[place]

        self._operations.start(follow())

    def wait(self) -> None:
        """Block until everything is stored."""
        if self._writing:
            wait([self._writing])


def _as_stored(item: Attached) -> DraftAttachment:
    if file := file_of(item):
        file = File(whole_text(file.name), file.data)
    if isinstance(item, File):
        return DraftAttachment(file=file)
    place = item.place if isinstance(item, PointedPicture) else None
    return DraftAttachment(Picture(item.media_type, item.data), place, file)


def _as_held(stored: DraftAttachment) -> Attached | None:
    if stored.picture and stored.place:
        return PointedPicture(stored.picture.media_type, stored.picture.data, stored.place)
    if stored.picture and stored.file:
        return PictureWithFile(stored.picture.media_type, stored.picture.data, stored.file)
    return stored.picture or stored.file
