"""The running game, and what it complains of."""

import asyncio
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from studio.games.library import Game
from studio.preview.server import PreviewServer, find_page
from studio.ui.operations import Operations
from studio.ui.theme import set_icon
from studio.ui.widgets import (
    STRETCH,
    OneLine,
    button,
    code_box,
    column,
    frame,
    label,
    restyle,
    row,
    set_tip,
    set_words,
)

if TYPE_CHECKING:
    from studio.preview.qt.game_view import GameView

_CONSOLE_LINES = 1000
_THUMBNAIL_WIDTH, _THUMBNAIL_MS = 480, 1200
_HOW_TO_PLAY = "Click the game to play"


class Stage(QWidget):
    fix_wanted = Signal(object)
    """With what has gone wrong while the creator played."""

    def __init__(self, game: Game, operations: Operations) -> None:
        super().__init__()
        self._game, self._operations = game, operations
        self._server: PreviewServer | None = None
        self.view: GameView | None = None
        self._loading = asyncio.Lock()
        self._muted = False
        self._complaints: list[str] = []

        self._tabs = QTabBar(drawBase=False, expanding=False)
        self._tabs.setAccessibleName("Stage")
        self._tabs.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._tabs.addTab("Play")
        self._tabs.addTab("Console")
        self._sound = button("Sound on", self._toggle_sound, "chip", "speaker-high")
        self._reload = button("Reload", self.load, "chip", "arrow-clockwise")
        self.auto_reload = button("Auto-reload", lambda: None, "chip")
        self.auto_reload.setCheckable(True)
        set_tip(self.auto_reload, "Load each new version at once, even while you play")
        self._fix = button("Fix this", self._ask_for_fix)

        self._headline, self._advice = label(kind="title"), label(kind="muted", wrap=True)
        for words in (self._headline, self._advice):
            words.setAlignment(Qt.AlignmentFlag.AlignCenter)
        notice = column(STRETCH, self._headline, self._advice, STRETCH, margins=(40, 0, 40, 0))
        self._screen = QStackedWidget()
        self._screen.addWidget(frame("card", notice))
        self._console = code_box("Console")
        self._console.setMaximumBlockCount(_CONSOLE_LINES)
        self._console.setPlaceholderText("Errors, missing files and blocked sites appear here.")
        pages = QStackedWidget()
        pages.addWidget(self._screen)
        pages.addWidget(self._console)
        self._tabs.currentChanged.connect(pages.setCurrentIndex)

        self._status = OneLine(kind="small")
        self._status.setMinimumHeight(36)
        self._new_version = button("New version ready", self.load)
        self._new_version.setProperty("tone", "accent")
        set_icon(self._new_version, "arrow-clockwise", "accent")
        self.setLayout(
            column(
                row(self._tabs, STRETCH, self._reload, self.auto_reload, self._sound, gap=6),
                pages,
                row(self._status, STRETCH, self._fix, self._new_version),
                gap=10,
                margins=(18, 8, 18, 12),
            )
        )
        self._new_version.hide()
        self._fix.hide()
        self._thumbnail_timer = QTimer(self, singleShot=True, interval=_THUMBNAIL_MS)
        self._thumbnail_timer.timeout.connect(self._keep_thumbnail)
        self._working = False

    @property
    def is_playing(self) -> bool:
        return self.view is not None and self._screen.currentWidget() is self.view

    def load(self) -> None:
        self._operations.start(self._load(), self)

    def set_working(self, working: bool) -> None:
        self._working = working
        self._fix.setEnabled(not working)
        if not self.is_playing:
            self._show_nothing_yet()

    def offer_new_version(self) -> None:
        """Play is not interrupted, unless the creator has asked for that."""
        if self.is_playing and not self.auto_reload.isChecked():
            self._fix.hide()  # Those errors belong to the old version.
            self._new_version.show()
        else:
            self.load()

    async def release(self) -> None:
        async with self._loading:
            self._keep_thumbnail()
            if self.view:
                self.view.release()
            if self._server:
                await self._server.close()
            self.view = self._server = None

    async def _load(self) -> None:
        async with self._loading:
            self._new_version.hide()
            if await asyncio.to_thread(find_page, self._game.folder) is None:
                if view := self.view:  # Or a game that a rewind has removed would play on unseen.
                    self.view = None
                    view.release()
                    view.deleteLater()
                self._set_complaints([])
                self._status.clear()
                self._show_nothing_yet()
                return
            self._console.clear()
            self._set_complaints([])
            self._tabs.setCurrentIndex(0)
            if self.view:
                self.view.reload()
            else:
                self._show_notice("Starting the game…", "")
                self.view = await self._make_view()
            self._screen.setCurrentWidget(self.view)

    async def _make_view(self) -> "GameView":
        self._server = self._server or await PreviewServer.start(
            self._game.folder, self._game.id, lambda path: self._complain(f"Missing file: {path}")
        )
        from studio.preview.qt.game_view import GameView

        view = GameView(self._game.saves, self._screen)
        view.setAccessibleName("The game")
        view.loaded.connect(lambda: self._thumbnail_timer.start())
        view.problem.connect(lambda text, file, line: self._complain(f"{text} ({file}:{line})"))
        view.blocked.connect(lambda url: self._complain(f"Blocked: {url}"))
        view.message.connect(lambda text: self._status.setText(f"The game says: {text}"))
        view.crashed.connect(
            lambda: self._show_notice("The game crashed", "Reload starts it again.")
        )
        view.set_muted(self._muted)
        try:
            view.show_game(self._server)
        except BaseException:
            view.deleteLater()
            self._show_notice("The game could not start", "Reload tries again.")
            raise
        self._screen.addWidget(view)
        return view

    def _show_nothing_yet(self) -> None:
        if self._working:
            self._show_notice("Your game is being built", "It appears here as soon as it is ready.")
        else:
            advice = "Describe a game in the chat. The folder has no index.html so far."
            self._show_notice("Nothing to play yet", advice)

    def _show_notice(self, headline: str, advice: str) -> None:
        self._headline.setText(headline)
        self._advice.setText(advice)
        self._screen.setCurrentIndex(0)

    def _complain(self, text: str) -> None:
        self._console.appendPlainText(text)
        if text not in self._complaints and len(self._complaints) < _CONSOLE_LINES:
            self._set_complaints([*self._complaints, text])

    def _ask_for_fix(self) -> None:
        self.fix_wanted.emit(self._complaints)

    def _set_complaints(self, complaints: list[str]) -> None:
        self._complaints, count = complaints, len(complaints)
        self._fix.setVisible(bool(complaints) and self._new_version.isHidden())
        self._tabs.setTabText(1, f"Console ({count})" if count else "Console")
        self._status.setText(complaints[-1] if complaints else _HOW_TO_PLAY)
        restyle(self._status, tone="bad" if count else "")

    def _toggle_sound(self) -> None:
        self._muted = not self._muted
        set_words(self._sound, "Sound off" if self._muted else "Sound on")
        set_icon(self._sound, "speaker-slash" if self._muted else "speaker-high")
        if self.view:
            self.view.set_muted(self._muted)

    def _keep_thumbnail(self) -> None:
        if self.view and self.view.isVisible() and not (picture := self.view.picture()).isNull():
            smooth = Qt.TransformationMode.SmoothTransformation
            picture.scaledToWidth(_THUMBNAIL_WIDTH, smooth).save(str(self._game.thumbnail))
