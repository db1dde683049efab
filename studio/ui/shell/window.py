"""The main window: menus and a header over either Home or one game's workspace."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QCloseEvent, QIcon
from PySide6.QtWidgets import QApplication, QMainWindow, QRhiWidget, QWidget

from studio.base.records.conversation import ModelChoice
from studio.base.resources import resource
from studio.core import Studio
from studio.ui.setup.readiness import Readiness
from studio.ui.shell.damage_notifier import DamageNotifier
from studio.ui.shell.error_reports import ErrorReports
from studio.ui.shell.help import run_self_test, show_about, show_licences, show_shortcuts
from studio.ui.shell.layout import WindowLayout
from studio.ui.shell.menus import Menus
from studio.ui.shell.page_stack import PageStack
from studio.ui.shell.quitting import QuitController
from studio.ui.shell.safety_chip import SafetyChip
from studio.ui.shell.turn_notifier import TurnNotifier
from studio.ui.widgets.basic import STRETCH, OneLine, button, column, frame, row
from studio.ui.widgets.operations import Operations
from studio.ui.widgets.text_block import TextBlock
from studio.ui.widgets.theme import styled_once

if TYPE_CHECKING:
    from studio.ui.shell.workspace_page import WorkspacePage

_TITLE = "Playpen Studio"


class Window(QMainWindow):
    @styled_once()
    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._studio, self._layout = studio, WindowLayout.load()
        self._operations = operations = Operations(self._present)
        self._readiness = Readiness(self, studio, operations)
        self.error_reports = ErrorReports(self, operations, self._save_state)
        self.quitting = QuitController(self, studio, operations, self._save_state)
        self.setWindowIcon(QIcon(str(resource("icons", "playpen.svg"))))
        self.setMinimumSize(1000, 640)

        self._pages = pages = PageStack(studio, operations, self._readiness, self._layout)
        self.home = pages.home
        self._notifier = TurnNotifier(self, studio, operations, lambda: pages.game)
        commands = self._commands()
        self._menus = Menus(self, operations, commands)
        self._back = button("Games", commands["close"], "quiet", "caret-left")
        self._name = OneLine(kind="title")
        self._safety = SafetyChip(operations, self._readiness)
        self._share = button("Share", commands["share"])
        settings = button("Settings", commands["settings"])
        parts = (self._back, self._name, STRETCH, self._safety, self._share, settings)
        header = frame("header", row(*parts, gap=10, margins=(18, 7, 18, 8)))
        self._trouble = TextBlock("Problem")
        dismiss = button("Dismiss", lambda: self._banner.hide(), "quiet")
        self._banner = frame("banner", row(self._trouble, dismiss, margins=(18, 8, 18, 8)))
        self.setCentralWidget(frame("", column(header, self._banner, pages, gap=0)))
        self._banner.hide()
        # With this present from the start, adding a web view does not recreate the native window.
        # A web view on Qt's software backend needs neither, and OpenGL would only slow the window.
        if os.environ.get("QT_QUICK_BACKEND") != "software":
            QRhiWidget(self).hide()

        pages.page_changed.connect(self._on_turned)
        pages.entered.connect(self._banner.hide)
        pages.settings_wanted.connect(self._on_settings)
        self._notifier.clicked.connect(self._on_notification)
        self._notifier.changed.connect(self._refresh_home)
        self._layout.place(self)
        pages.show_current()

    @property
    def workspace(self) -> "WorkspacePage | None":
        return self._pages.workspace

    def begin(self) -> None:
        """Show the window. The probes run after it is up."""
        self.show()
        DamageNotifier(self, self._operations, self._refresh_home)
        self._operations.start(self._readiness.begin())

    async def release(self) -> None:
        """Save the drafts and end the window's work. The studio's turns are stopped after this."""
        self.quitting.now()
        self._save_state()
        if self._studio.chats.working():
            self._present("Stopping the agent, and saving what it has finished…")
            self.setEnabled(False)
        await self._notifier.release()
        await self._operations.close()
        if self.workspace:
            await self.workspace.release()

    def closeEvent(self, event: QCloseEvent) -> None:
        event.ignore()  # Else the desktop's Quit would end the loop before the turns have ended.
        self.quitting.ask()

    def changeEvent(self, event: QEvent) -> None:
        is_back = event.type() == QEvent.Type.ActivationChange and self.isActiveWindow()
        if is_back and not self.quitting.decided.is_set():
            self._refresh_home()
            if self.workspace:
                self._operations.attempt(self.workspace.pane.catch_up)
        super().changeEvent(event)

    def open_folder(self, folder: Path) -> None:
        self._operations.start(self._pages.open_folder(folder))

    def come_forward(self) -> None:
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.raise_()
        (QApplication.activeModalWidget() or self).activateWindow()

    def _commands(self) -> dict[str, Callable[[], object]]:
        start, pages = self._operations.start, self._pages

        def in_game(act: "Callable[[WorkspacePage], object]") -> Callable[[], object]:
            return lambda: self.workspace and act(self.workspace)

        return {
            "new": lambda: start(self._go_home_to(self.home.composer)),
            "open": lambda: start(pages.choose_folder()),
            "close": lambda: start(pages.go_home()),
            "open_file": in_game(lambda opened: opened.stage.find_file()),
            "save": in_game(lambda opened: opened.stage.save()),
            "share": in_game(lambda opened: opened.share()),
            "settings": self._on_settings,
            "quit": self.quitting.ask,
            "find": self._find,
            "guide": self._show_guide,
            "stop": in_game(lambda opened: start(self._studio.chats.in_charge(opened.game).stop())),
            "rename": in_game(lambda opened: start(self.home.game_actions.rename(opened.game))),
            "message": lambda: pages.page.composer.setFocus(),
            "reset": self._reset_layout,
            "shortcuts": lambda: start(
                show_shortcuts(self, self._menus.shortcuts(), self.workspace is None)
            ),
            "check": lambda: start(self._check_setup()),
            "self_test": lambda: start(run_self_test(self)),
            "report": self.error_reports.show,
            "licences": lambda: start(show_licences(self)),
            "about": lambda: start(show_about(self)),
        }

    def _find(self) -> None:
        if self.workspace:
            from studio.ui.chat.search_bar import find_in_chat

            find_in_chat(self.workspace.pane, self._operations)
        else:
            self._operations.start(self._go_home_to(self.home.games.search))

    def _show_guide(self) -> None:
        from studio.ui.shell.guide import show_guide

        show_guide(self, self._operations)

    async def _go_home_to(self, field: QWidget) -> None:
        await self._pages.go_home()
        if field.isVisible():
            field.setFocus()
            self.home.ensureWidgetVisible(field)

    async def _check_setup(self) -> None:
        self._present("Checking the set-up…")
        try:
            is_well = await self._readiness.check_everything()
        finally:
            self._banner.hide()
        if is_well:
            self._present("Everything is set up, and you are protected.")

    def _reset_layout(self) -> None:
        self._layout.geometry, self._layout.chat_width = b"", 0
        self.showNormal()
        self._layout.place(self)
        if self.workspace:
            self.workspace.set_chat_width(0)

    def _save_state(self) -> None:
        """Save the drafts and the layout."""
        self._pages.keep_drafts()
        self._layout.note(self)
        self._layout.save()

    def _refresh_home(self) -> None:
        if self.workspace is None:
            self._operations.attempt(self.home.refresh)

    def _on_turned(self) -> None:
        workspace = self.workspace
        name = workspace.game.name if workspace else _TITLE
        self._name.setText(name)
        self._safety.follow(workspace.context if workspace else None)
        self._menus.follow(workspace)
        # Qt takes "[*]" for its mark of unsaved changes, unless it is doubled.
        self.setWindowTitle(f"{name.replace('[*]', '[*][*]')} – {_TITLE}" if workspace else _TITLE)
        for about_a_game in (self._back, self._share):
            about_a_game.setVisible(workspace is not None)

    def _on_notification(self, chat_id: str) -> None:
        self.come_forward()
        self._operations.start(self._pages.open_chat(chat_id))

    def _on_settings(self, page: str | None = None) -> None:
        from studio.ui.settings.page import SettingsContext
        from studio.ui.settings.pages import show_settings

        async def connect(over: QWidget, current: ModelChoice | None) -> None:
            if (choice := await self._readiness.connect_over(over, current)) and self.workspace:
                self.workspace.pane.use_model(choice)

        context = SettingsContext(self._studio, self._operations, self._pages.game)
        self._operations.start(show_settings(self, context, connect, page))

    def _present(self, text: str) -> None:
        """Show a message in the banner."""
        self._trouble.setPlainText(text)
        self._banner.show()
