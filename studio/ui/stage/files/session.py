"""Keeps an open file in step with the disk, and asks the creator when two versions meet."""

import asyncio
from collections.abc import Coroutine
from typing import Any

from PySide6.QtCore import QFileSystemWatcher, QObject, QTimer, Signal
from PySide6.QtWidgets import QFrame, QWidget

from studio.base.errors import StudioError
from studio.base.text import one_line
from studio.ui.stage.stage_context import StageContext
from studio.ui.widgets.basic import STRETCH, button, code_box, column, label, row, set_caption
from studio.ui.widgets.confirm import confirm
from studio.ui.widgets.diff_colours import DiffColours
from studio.ui.widgets.sheet import Sheet
from studio.workspace.editing.open_file import OpenFile

_KEEP_MS = 250  # The most typing that a kill can lose.
_LOOK_MS = 120  # Another program may save in several steps.


class EditSession(QObject):
    changed = Signal()
    """The file's state may be another."""
    saved = Signal()

    def __init__(self, context: StageContext, file: OpenFile, parent: QObject) -> None:
        super().__init__(parent)
        self._context, self.file = context, file
        self.is_edited = self._is_released = False
        self.failure = ""
        """Why the last save, or the keeping of unsaved text, failed."""
        self._tasks: set[asyncio.Task[object]] = set()
        self._keep_timer = QTimer(self, singleShot=True, interval=_KEEP_MS)
        self._keep_timer.timeout.connect(lambda: self.start(file.keep_unsaved()))
        self._look_timer = QTimer(self, singleShot=True, interval=_LOOK_MS)
        self._look_timer.timeout.connect(self.refresh)
        self._watcher = QFileSystemWatcher(self)
        self._watcher.fileChanged.connect(lambda: self._look_timer.start())
        self._watcher.directoryChanged.connect(lambda: self._look_timer.start())

    def note_edit(self) -> None:
        if not self._keep_timer.isActive():
            self._keep_timer.start()
        if not self.is_edited:
            self.is_edited = True
            self.changed.emit()

    def refresh(self) -> "asyncio.Task[object]":
        self._watch()
        return self.start(self.file.refresh())

    def save(self, *, overwrite: bool = False) -> "asyncio.Task[object]":
        async def save() -> None:
            self.failure = ""
            if await self.file.save(overwrite=overwrite) and not self._is_released:
                self._context.file_saved.emit()
                self.saved.emit()

        return self.start(save())

    def give_up(self, window: QWidget) -> None:
        """Ask, and drop the edits. Undo is not enough: it ends when the file next changes."""

        async def ask() -> None:
            about = f"What you have changed in {one_line(self.file.path)} is not saved."
            if not self.file.is_edited or await confirm(
                window, "Give up your changes?", about, "Give them up"
            ):
                self.start(self.file.take_disks())

        self._context.operations.start(ask(), self)

    def start(self, work: Coroutine[Any, Any, object]) -> "asyncio.Task[object]":
        """Do work on the file, and then show its state."""

        async def run() -> None:
            try:
                if not self._is_released:
                    await work
            except StudioError as error:
                self.failure = str(error)
            self.is_edited = self.file.is_edited
            self.changed.emit()

        self._tasks.add(task := self._context.operations.start(run()))
        task.add_done_callback(self._tasks.discard)
        task.add_done_callback(lambda _: work.close())
        return task

    async def release(self) -> None:
        """Finish the work that is under way, and keep what is unsaved."""
        self._watcher.blockSignals(True)
        self._keep_timer.stop()
        self._look_timer.stop()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        self._is_released = True
        try:
            await self.file.keep_unsaved()
        except StudioError as error:
            self._context.operations.present(str(error))

    def _watch(self) -> None:
        """Watch the file and its folder. A file that was replaced has to be watched again."""
        file = self._context.game.folder / self.file.path
        watched = {*self._watcher.files(), *self._watcher.directories()}
        for each in (file, file.parent):
            if each.as_posix() not in watched and each.exists() and each.resolve() == each:
                self._watcher.addPath(each.as_posix())


class ConflictCard(QFrame):
    """Shows while a file with unsaved edits is another on the disk."""

    def __init__(self, context: StageContext, session: EditSession) -> None:
        super().__init__()
        self._file = session.file
        self._words = label(kind="small", wrap=True)
        mine = button("Keep mine", lambda: session.save(overwrite=True), "chip")
        self._theirs = button("", lambda: session.give_up(self.window()), "chip")
        self._compare = button(
            "Compare", lambda: context.operations.start(self._show(), self), "chip"
        )
        choices = row(mine, self._theirs, self._compare, STRETCH, gap=4)
        heading = label("There are two versions", "strong")
        self.setLayout(column(heading, self._words, choices, gap=6, margins=(12, 10, 12, 10)))
        self.setProperty("kind", "card")
        self.setProperty("tone", "warning")
        self.hide()
        session.changed.connect(self._follow)

    def _follow(self) -> None:
        file = self._file
        self.setVisible(file.has_conflict)
        self._compare.setVisible(file.disk is not None)
        set_caption(self._theirs, "Use the other" if file.disk else "Give up mine")
        self._words.setText(
            "The agent or another program changed this file while you were editing it. If you keep "
            "yours, the other stays in Changes."
            if file.disk
            else f"This file changed while you were editing it. {file.problem}"
        )

    async def _show(self) -> None:
        sheet = Sheet(self.window(), "The two versions")
        lines = code_box("Differences", self._file.difference())
        DiffColours(lines)
        lines.setFixedHeight(320)
        sheet.fill(
            label("The two versions", "heading"),
            label("Green lines (+) are only in yours, red ones (-) only in the other.", "muted"),
            lines,
            row(STRETCH, button("Close", sheet.reject)),
        )
        await sheet.ask()
