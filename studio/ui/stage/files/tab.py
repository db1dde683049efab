"""The Files tab: the game's files beside the one that is open."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence, QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from studio.base.records import events
from studio.base.text import one_line
from studio.files.threads import in_thread
from studio.ui.stage.files.file_list import FileList
from studio.ui.stage.files.page import FilePage
from studio.ui.stage.stage_context import StageContext
from studio.ui.widgets.basic import STRETCH, column, frame, icon_button, label, row
from studio.workspace.editing.disk import file_meant, list_files
from studio.workspace.editing.unsaved import UnsavedStore

_LIST_WIDTH = 170
_MOST_OPEN = 12  # Each keeps its text and what can be undone. Unsaved ones always stay.
_HOW = "Choose one from the list to read it or change it. Each save makes a checkpoint."


class FilesTab(QWidget):
    def __init__(self, context: StageContext) -> None:
        super().__init__()
        self._context, self._store = context, UnsavedStore(context.game.id, "files")
        self._pages: dict[str, FilePage] = {}
        """The most recently shown is last."""
        self._restored: list[str] | None = None
        """The files with unsaved text from an earlier time."""
        self._tasks: set[asyncio.Task[object]] = set()
        self._one_listing = asyncio.Lock()
        self._is_released = False
        self._list = FileList()
        self._list.setFixedWidth(_LIST_WIDTH)
        self._room = QStackedWidget()
        words = (label("Your game’s files", "title"), label(_HOW, "muted", wrap=True))
        for each in words:
            each.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._room.addWidget(
            frame("card", column(STRETCH, *words, STRETCH, margins=(20, 0, 20, 0)))
        )
        self.setLayout(row(self._list, self._room, gap=10))
        self._list.chosen.connect(self._show)
        context.chat_event.connect(self._on_event)

    @property
    def page(self) -> FilePage | None:
        return next(reversed(self._pages.values()), None)

    def find_file(self) -> None:
        self._list.show()
        self._list.start_search()
        self._start(self._read_list())

    def open_reported(self, reported: str, line: int) -> None:
        """Open the file that an error names, at its line."""

        async def find() -> None:
            await self._read_list()
            if path := file_meant(self._list.paths, reported):
                self._show(path, line)
            else:
                name = one_line(reported)[:120]
                self._context.operations.present(f"“{name}” is not one of your game’s own files.")

        self._start(find())

    def save(self) -> None:
        if self.page:
            self.page.session.save()

    async def release(self) -> None:
        self._is_released = True
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        for page in list(self._pages.values()):
            await page.session.release()

    def showEvent(self, event: QShowEvent) -> None:
        self._look()

    def event(self, event: QEvent) -> bool:
        """Take the editor's keys ahead of the menus, where Find means another thing."""
        is_key = event.type() in (QEvent.Type.ShortcutOverride, QEvent.Type.KeyPress)
        if is_key and isinstance(event, QKeyEvent) and (act := self._action_for(event)):
            if event.type() == QEvent.Type.KeyPress:
                act()
            event.accept()
            return True
        return super().event(event)

    def _action_for(self, event: QKeyEvent) -> Callable[[], None] | None:
        if not (page := self.page) or not page.editor.isVisible():
            return None
        if QKeySequence(event.keyCombination()) == QKeySequence("Ctrl+G"):
            return page.line_bar.open
        keys = (QKeySequence.StandardKey.Find, QKeySequence.StandardKey.Replace)
        is_reload = event.key() == Qt.Key.Key_R  # KDE's key for Replace.
        return page.find_bar.open if any(map(event.matches, keys)) and not is_reload else None

    def _on_event(self, event: object) -> None:
        if self.isVisible() and isinstance(event, events.ToolResult | events.Rewound):
            self._look()

    def _look(self) -> None:
        self._start(self._read_list())
        if self.page and not self._is_released:
            self.page.session.refresh()

    async def _read_list(self) -> None:
        async with self._one_listing:
            context, is_first = self._context, self._restored is None
            paths = await in_thread(list_files, context.game.folder, context.access.restrictions())
            if self._restored is None:
                self._restored = await asyncio.to_thread(self._store.paths)
            self._list.set_paths(list(dict.fromkeys([*paths, *self._unsaved()])))
            if is_first and self._restored and not self.page:
                self._show(self._restored[0], takes_focus=False)

    def _show(self, path: str, line: int = 0, *, takes_focus: bool = True) -> None:
        if (page := self._pages.pop(path, None)) is None:
            page = FilePage(self._context, path, self._store)
            fold = icon_button("Show or hide the list of files", self._fold, "list")
            page.top.insertWidget(0, fold)
            page.session.changed.connect(self._mark)
            self._room.addWidget(page)
        self._pages[path] = page
        self._room.setCurrentWidget(page)
        if takes_focus:
            page.setFocus()
        self._mark()
        self._start(page.open(line))
        for old in list(self._pages.values())[:-_MOST_OPEN]:
            if not old.session.is_edited:
                self._start(self._close(self._pages.pop(old.path)))

    async def _close(self, page: FilePage) -> None:
        await page.session.release()
        page.deleteLater()

    def _fold(self) -> None:
        self._list.setVisible(self._list.isHidden())

    def _unsaved(self) -> list[str]:
        self._restored = self._restored and [e for e in self._restored if e not in self._pages]
        edited = (path for path, page in self._pages.items() if page.session.is_edited)
        return [*(self._restored or ()), *edited]

    def _mark(self) -> None:
        self._list.mark(self.page.path if self.page else "", self._unsaved())

    def _start(self, work: Coroutine[Any, Any, None]) -> None:
        if self._is_released:
            work.close()
            return
        self._tasks.add(task := self._context.operations.start(work))
        task.add_done_callback(self._tasks.discard)
