"""One file that the creator has open: what they typed, beside what the disk holds.

Invariants:

- Neither version is given up unasked. Text that was edited never follows the disk, and a save never
  replaces a version that the creator has not been told of.
- What a save replaces is in a checkpoint, as is what it writes.
"""

import asyncio
import difflib
import re
from typing import Protocol

from studio.base.errors import StudioError
from studio.base.text import whole_text
from studio.runtimes.detect import checkpoints_of
from studio.sandbox.host.cancellation import uninterrupted
from studio.workspace.assets.import_write import check_allowed
from studio.workspace.editing.disk import read_text_file, write_file
from studio.workspace.editing.text_file import TextFile, decode_file
from studio.workspace.editing.unsaved import UnsavedEdit, UnsavedStore
from studio.workspace.workspace import Workspace

_GONE = "It is no longer in the game."

_HUNK = re.compile(r"^@@ \S+ \+(\d+).*")


class Buffer(Protocol):
    """Where the text is edited."""

    def text(self) -> str: ...

    def load(self, text: str) -> None:
        """Show a text, and forget what could be undone."""

    def replace(self, text: str) -> None:
        """Show a text, as one step that can be undone."""


class OpenFile:
    def __init__(
        self, workspace: Workspace, path: str, store: UnsavedStore, buffer: Buffer
    ) -> None:
        self._workspace, self._store, self._buffer = workspace, store, buffer
        self.path = path
        self.base: TextFile | None = None
        """The version that the buffer's text grew from. None if there is nothing to edit."""
        self.disk: TextFile | None = None
        self.problem = ""
        """Why `disk` is None."""
        self.replaced: TextFile | None = None
        """What the last save wrote over."""
        self.warning = ""
        """Why the last save has no checkpoint."""
        self._kept: UnsavedEdit | None = None
        self._is_new = True
        self._one_at_a_time = asyncio.Lock()

    @property
    def is_edited(self) -> bool:
        return self.base is not None and self._buffer.text() != self.base.text

    @property
    def has_conflict(self) -> bool:
        """Whether somebody else changed the file while it had unsaved edits."""
        return self.base is not None and self.disk != self.base

    def difference(self) -> str:
        """Compare the disk's version with the creator's, as a diff with plain headings."""
        theirs, mine = (self.disk.text if self.disk else "", self._buffer.text())
        lines = list(difflib.unified_diff(theirs.split("\n"), mine.split("\n"), lineterm=""))
        return "\n".join(_HUNK.sub(r"\nFrom line \1:", each) for each in lines[2:]).lstrip()

    async def refresh(self) -> None:
        """Look at the disk, and follow it unless there are edits. The first look restores those."""
        async with self._one_at_a_time:
            await self._refresh()

    async def keep_unsaved(self) -> None:
        """Store the edits outside the game. Raises StudioError."""
        async with self._one_at_a_time:
            await self._keep()

    async def save(self, *, overwrite: bool = False) -> bool:
        """Save the edits with a checkpoint, and say whether they were written. Raises StudioError.

        In a conflict they are written only with `overwrite`.
        """
        return await uninterrupted(self._save(overwrite))

    async def take_disks(self) -> None:
        """Give up the edits for the disk's version. Undo brings them back."""
        async with self._one_at_a_time:
            self.base = self.disk
            if self.disk:
                self._buffer.replace(self.disk.text)
            await self._refresh()

    async def _refresh(self) -> None:
        if self._is_new:
            self._kept = kept = await asyncio.to_thread(self._store.load, self.path)
            self._is_new = False
            if kept:
                self.base = self.disk = decode_file(kept.base)
                self._buffer.load(kept.text)
        try:
            place = (self._workspace.game.folder, self._workspace.access.restrictions(), self.path)
            self.disk = await asyncio.to_thread(read_text_file, *place)
            self.problem = "" if self.disk else _GONE
        except StudioError as error:
            self.disk, self.problem = None, str(error)
        if self.disk != self.base:
            if self.base and self.disk and self.disk.text == self._buffer.text():
                self.base = self.disk
            elif not self.is_edited:
                self.base = self.disk
                self._buffer.load(self.disk.text if self.disk else "")
        await self._keep()

    async def _keep(self) -> None:
        if self._is_new:
            return
        base, text = self.base, whole_text(self._buffer.text())
        unsaved = UnsavedEdit(self.path, base.data, text) if base and text != base.text else None
        if unsaved != self._kept:
            if unsaved:
                await uninterrupted(asyncio.to_thread(self._store.keep, unsaved))
            else:
                await uninterrupted(asyncio.to_thread(self._store.forget, self.path))
            self._kept = unsaved

    async def _save(self, overwrite: bool) -> bool:
        async with self._one_at_a_time:
            if self.base is None or not (overwrite if self.has_conflict else self.is_edited):
                return False
            if self.disk is None and self.problem != _GONE:
                raise StudioError(
                    f"{self.path} could not be saved. {self.problem}", code="not_saved"
                )
            workspace = self._workspace
            check_allowed(workspace.game.folder, workspace.access.restrictions(), [self.path])
            written = await asyncio.to_thread(self._write, self.base, self._buffer.text())
            if written:
                self.replaced, self.base, self.disk = self.disk, written, written
            await self._refresh()
            return written is not None

    def _write(self, base: TextFile, text: str) -> TextFile | None:
        game, seen = self._workspace.game, self.disk.data if self.disk else None
        data, outcomes = base.encode(text), list[bool | StudioError]()
        try:
            written = decode_file(data)
        except StudioError as error:
            raise StudioError(f"{self.path} was not saved. {error}", code="not_saved") from None

        def write() -> bool:
            try:
                outcomes.append(write_file(game.folder, self.path, data, seen))
            except StudioError as error:
                outcomes.append(error)
            return outcomes[0] is True

        self.warning = ""
        try:
            checkpoints_of(game).save_edit(f"You edited {self.path}", self.path, write)
        except StudioError as error:
            self.warning = f"No checkpoint was made. {error}"
            if not outcomes:
                if self.has_conflict:  # The other version would be lost.
                    raise
                write()
        if isinstance(outcomes[0], StudioError):
            raise outcomes[0]
        return written if outcomes[0] else None
