"""The window's two pages, Home and one open game, and every way from one to the other."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QApplication, QDialog, QStackedWidget

from studio.chat.limits import check_message
from studio.core import Studio
from studio.games.library import Game
from studio.games.library.starters import Starter
from studio.ui.home.home_page import HomePage
from studio.ui.setup.readiness import Readiness
from studio.ui.shell.late_loading import let_window_answer, load_for_a_game
from studio.ui.shell.layout import WindowLayout
from studio.ui.widgets.file_dialogs import choose_folder
from studio.ui.widgets.operations import Operations

if TYPE_CHECKING:
    from studio.ui.shell.workspace_page import WorkspacePage


class PageStack(QStackedWidget):
    page_changed = Signal()
    entered = Signal()
    settings_wanted = Signal(str)

    def __init__(
        self, studio: Studio, operations: Operations, readiness: Readiness, layout: WindowLayout
    ) -> None:
        super().__init__()
        self._studio, self._operations, self._readiness = studio, operations, readiness
        self._layout = layout
        self._moving = asyncio.Lock()
        self._making: asyncio.Task[object] | None = None
        self.workspace: WorkspacePage | None = None
        self.home = home = HomePage(studio, operations, layout)
        self.addWidget(home)

        model = home.composer.model
        home.composer.submitted.connect(self._on_idea)
        model.chosen.connect(lambda choice: readiness.choose_model(choice, readiness.use_model))
        model.connect_wanted.connect(
            lambda: operations.start(readiness.ask_for_model(readiness.model))
        )
        readiness.model_changed.connect(lambda: model.show_choice(readiness.model))
        home.starter_chosen.connect(lambda each: operations.start(self._make_from_starter(each)))
        home.games.chosen.connect(lambda game: operations.start(self.open_game(game)))
        home.games.folder_wanted.connect(lambda: operations.start(self.choose_folder()))
        home.game_actions.changed.connect(self._refresh_name)

    @property
    def game(self) -> Game | None:
        return self.workspace.game if self.workspace else None

    @property
    def page(self) -> "WorkspacePage | HomePage":
        return self.workspace or self.home

    def show_current(self) -> None:
        """Show the open game's page, or else Home, and focus its composer."""
        if self.workspace is None:
            self._operations.attempt(self.home.refresh)
        self.setCurrentWidget(self.page)
        self.page_changed.emit()
        self.page.composer.setFocus()

    def keep_drafts(self) -> None:
        self.home.composer.keep_draft()
        if self.workspace:
            self.workspace.composer.keep_draft()

    async def go_home(self) -> None:
        async with self._moving:
            await self._leave_game()
            self.show_current()

    async def choose_folder(self) -> None:
        if folder := await choose_folder(self.window(), "Open a game’s folder"):
            await self.open_folder(folder)

    async def open_game(self, game: Game) -> None:
        if found := game if game.is_there() else await self.home.game_actions.find(game):
            await self.open_folder(found.folder)

    async def open_chat(self, chat_id: str) -> None:
        chat = self._studio.chats.find(chat_id)
        await self.open_game(chat.game)
        if self.workspace and self.workspace.game.id == chat.game.id:
            self.workspace.pane.bar.choose(chat_id)

    async def open_folder(self, folder: Path) -> None:
        """Open a folder in place of the open game, once any dialog about that one is closed."""
        while self.workspace and isinstance(dialog := QApplication.activeModalWidget(), QDialog):
            closed = asyncio.Event()
            for signal in (dialog.finished, dialog.destroyed):
                signal.connect(lambda *_, closed=closed: closed.set())
            await closed.wait()
        async with self._moving:
            await load_for_a_game()
            game, shown = self._studio.open_game(folder), self.game
            if shown is None or (shown.id, shown.folder) != (game.id, game.folder):
                await self._leave_game()
                await self._enter(game)

    async def _open_new(self, make: Callable[[], Game]) -> "WorkspacePage | None":
        """Make a game and open it. Return None if a second click got here first."""
        async with self._moving:
            await load_for_a_game()
            return None if self.workspace else await self._enter(make())

    async def _enter(self, game: Game) -> "WorkspacePage":
        """Build a game's page a part at a time, out of sight, and show it."""
        from studio.ui.shell.workspace_page import WorkspacePage

        opened = None
        self.setUpdatesEnabled(False)  # Home would flash by, between two games.
        try:
            await let_window_answer()
            opened = WorkspacePage(self._studio, game, self._operations, self._readiness)
            await let_window_answer()
            self.addWidget(opened)
            await let_window_answer()
            opened.add_stage()
            self.workspace = opened
            opened.set_chat_width(self._layout.chat_width)
            opened.splitterMoved.connect(self._note_chat_width)
            opened.pane.settings_wanted.connect(self.settings_wanted)
            opened.renamed.connect(self._refresh_name)
            await let_window_answer()
            self.entered.emit()
            return opened
        finally:
            if opened and not self.workspace:
                opened.pane.release()
                opened.deleteLater()
            self.setUpdatesEnabled(True)
            self.show_current()

    async def _leave_game(self) -> None:
        if workspace := self.workspace:
            await workspace.release()
            self.workspace = None
            self.page_changed.emit()  # The menus let go of its actions, which are deleted.
            self.removeWidget(workspace)
            workspace.deleteLater()
            self._operations.start(self._studio.close_game(workspace.game))

    def _note_chat_width(self, width: int) -> None:
        self._layout.chat_width = width

    def _refresh_name(self) -> None:
        """Give the open page the name that its game now has in the library."""
        if self.workspace:
            name = self._studio.library.get(self.workspace.game.id).title
            self.workspace.game = self.workspace.context.game = self.workspace.game._replace(
                title=name
            )
            self.page_changed.emit()

    def _on_idea(self) -> None:
        if self._making is None or self._making.done():
            self._making = self._operations.start(self._make_from_idea())

    async def _make_from_idea(self) -> None:
        composer = self.home.composer
        text, pictures, files = composer.text, composer.pictures, composer.files
        check_message(text, pictures, files)
        choice = await self._readiness.model_for_turn(None)
        if not choice or not await self._readiness.ensure("games"):
            return
        if workspace := await self._open_new(lambda: self._studio.game_from_idea(text)):
            workspace.chat.submit(text, pictures, files, model=choice)
            composer.clear()

    async def _make_from_starter(self, starter: Starter) -> None:
        def make() -> Game:
            from studio.games.library.thumbnails import keep_thumbnail

            keep_thumbnail(game := self._studio.game_from_starter(starter), starter.thumbnail)
            return game

        if await self._readiness.ensure("games"):
            await self._open_new(make)
