"""Where the game runs; or, while it cannot, why not and the button that gets it going."""

import asyncio
import contextlib
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QStackedWidget

from studio.base.config_files import write_whole
from studio.base.errors import StudioError
from studio.games.library import Game
from studio.games.library.saved_games import clear_saves
from studio.runtimes.web.dev_server.playtest import GAME_FAULTS
from studio.runtimes.web.dev_server.script_runner import PreviewTarget
from studio.runtimes.web.preview.server import PreviewServer
from studio.sandbox import SandboxError, SetupProblem
from studio.ui.setup.readiness import Readiness
from studio.ui.widgets.basic import STRETCH, busy_bar, button, column, frame, label, row, set_words
from studio.ui.widgets.operations import Operations
from studio.ui.widgets.pictures import encoded
from studio.workspace.workspace import (
    Changed,
    CompileFailed,
    Printed,
    ServerFell,
    Workspace,
    WorkspaceNews,
)

if TYPE_CHECKING:
    from studio.runtimes.web.preview.external_browser import ExternalBrowserServer
    from studio.runtimes.web.preview.qt.game_view import GameView

_THUMBNAIL_WIDTH, _THUMBNAIL_MS = 480, 1200
_PATIENCE_MS = 300  # A reload that is quicker than this shows no notice in between.
_HOLD_MS = 3000  # Time for a dev server to notice a saved file, and to compile.
_CRASHED = "It may have run out of memory. Your files and your chat are safe."


class Screen(QStackedWidget):
    """All text in its signals is the game's, and untrusted."""

    restarted = Signal()
    wanted = Signal()
    """The game has to be on show."""
    view_made = Signal(object)
    loaded = Signal()
    """A page has loaded in `view`."""
    complained = Signal(str)
    printed = Signal(str)
    remarked = Signal(str)
    blocked = Signal(str)
    packages_wanted = Signal(bool)
    """Whether by a click."""
    setup_wanted = Signal()

    def __init__(self, workspace: Workspace, operations: Operations, readiness: Readiness) -> None:
        super().__init__()
        self._readiness = readiness
        self._workspace, self._game, self._operations = workspace, workspace.game, operations
        self._server: PreviewServer | None = None
        self._door: ExternalBrowserServer | None = None
        self._showing: PreviewTarget | None = None
        self.view: GameView | None = None
        self._loads: set[asyncio.Task[object]] = set()
        self._one_load = asyncio.Lock()
        self._working = self._empty = self._released = False

        self._headline, self._advice = label(kind="title"), label(kind="muted", wrap=True)
        for words in (self._headline, self._advice):
            words.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._bar = busy_bar()
        self._bar.setFixedWidth(240)
        self._on_action: Callable[[], object] = self.load
        self._action = button("", lambda: self._on_action())
        centred = (row(STRETCH, part, STRETCH) for part in (self._bar, self._action))
        parts = (STRETCH, self._headline, self._advice, 6, *centred, STRETCH)
        self.addWidget(frame("card", column(*parts, margins=(40, 0, 40, 0))))
        self._notice("", "")

        self._thumbnail_timer = QTimer(self, singleShot=True, interval=_THUMBNAIL_MS)
        self._thumbnail_timer.timeout.connect(
            lambda: operations.start(self._keep_thumbnail(), self)
        )
        self._slow = QTimer(self, singleShot=True, interval=_PATIENCE_MS)
        self._slow.timeout.connect(self._show_starting)
        self._holding = QTimer(self, singleShot=True, interval=_HOLD_MS)
        self._holding.timeout.connect(self._let_updates)
        self._unsubscribe = workspace.subscribe(self._on_news)

    @property
    def is_playing(self) -> bool:
        return self.view is not None and self.currentWidget() is self.view

    def load(self, *, unasked: bool = False, offer: bool = False, clicked: bool = False) -> None:
        """If `unasked`, scripts start only if they have run before. `offer` raises the card."""
        if not self._released:
            self._loads.add(
                task := self._operations.start(self._load(unasked, offer, clicked), self)
            )
            task.add_done_callback(self._loads.discard)

    def set_working(self, working: bool) -> None:
        self._working = working
        self._let_updates()
        if self._empty:
            self._show_nothing_yet()

    def hold_updates(self) -> None:
        """Before saving what the running game has already, so that no dev server reloads it."""
        self._holding.start()
        self._let_updates()

    async def clear_saves(self) -> None:
        async with self._one_load:
            self._drop_view()  # With no chance to save as it goes.
            self._notice("Clearing the saved game…", "")
            try:
                await asyncio.to_thread(clear_saves, self._game)
            finally:
                self.load(unasked=True)

    async def address_for_browser(self) -> str:
        from studio.runtimes.web.preview.external_browser import ExternalBrowserServer

        async with self._one_load:
            if self._server is None:
                raise StudioError("The game is not running.", "Start it, and try again.")
            self._door = self._door or ExternalBrowserServer(self._server, self._game.name)
            return await self._door.open()

    async def release(self) -> None:
        if not self._released:
            self._released = True
            self._unsubscribe()
        for task in self._loads:
            task.cancel()
        async with self._one_load:
            await self._keep_thumbnail()
            if self.view:
                await self.view.let_page_leave()
            self._drop_view()
            for listener in (self._door, self._server):
                if listener:
                    await listener.close()
            self._door = self._server = None

    async def _load(self, unasked: bool, offer: bool, clicked: bool) -> None:
        async with self._one_load:
            self._empty = False
            self.restarted.emit()
            self._slow.start()
            try:
                showing = await self._workspace.showing(on_stage=True, unasked=unasked)
                if await self._readiness.ensure("preview", unasked=not clicked):
                    await self._show(showing)
                else:
                    advice = "The game’s browser needs something set up first."
                    self._notice("The game can’t be shown yet", advice, "Set it up")
            except StudioError as error:
                self._show_why_not(error)
                if error.code in ("server_failed", "build_failed"):
                    self._operations.start(
                        self._readiness.ensure("node", unasked=not clicked), self
                    )
                if offer and error.code == "packages_missing" and not self._working:
                    self.packages_wanted.emit(False)
            except SetupProblem as problem:
                self._drop_view()
                self._notice(problem.title, problem.detail, "Set it up", self.setup_wanted.emit)
            except SandboxError as error:
                self._show_why_not(StudioError(str(error)))
            finally:
                self._slow.stop()

    async def _show(self, showing: PreviewTarget) -> None:
        if self._server is None:
            self._server = await PreviewServer.start(showing.folder, self._game.id, self._missed)
            self._server.on_error = lambda file, text: self.complained.emit(f"{text} ({file})")
        self._let_updates()
        self._server.show(showing.source, showing.folder, showing.reach)
        self._showing = showing
        if self.view:
            self.view.reload()
        else:
            self._show_starting()
            self.view = self._make_view(self._server)
        self.setCurrentWidget(self.view)

    def _let_updates(self) -> None:
        if self._server:  # A dev server would put each half-made change on the screen.
            self._server.live_updates = not (self._working or self._holding.isActive())

    def _make_view(self, server: PreviewServer) -> "GameView":
        from studio.runtimes.web.preview.qt.game_view import GameView

        view = GameView(self._game.saves, self)
        view.setAccessibleName("The game")
        view.loaded.connect(lambda: self._thumbnail_timer.start())
        view.loaded.connect(self.loaded)
        view.problem.connect(
            lambda text, file, line: self.complained.emit(f"{text} ({file}:{line})")
        )
        view.blocked.connect(self.blocked)
        view.link_refused.connect(lambda url: self.remarked.emit(f"Links don’t open here: {url}"))
        view.message.connect(lambda text: self.remarked.emit(f"The game says: {text}"))
        view.crashed.connect(lambda: self._notice("The game crashed", _CRASHED, "Restart the game"))
        self.view_made.emit(view)
        try:
            view.show_game(server)
        except BaseException:
            view.deleteLater()
            raise
        self.addWidget(view)
        return view

    def _drop_view(self) -> None:
        """Or a game that can no longer be shown would play on unseen."""
        view, self.view = self.view, None
        if view:
            view.release()
            view.deleteLater()

    def _on_news(self, news: WorkspaceNews) -> None:
        if isinstance(news, Printed):
            self.printed.emit(news.line)
        elif isinstance(news, CompileFailed):
            self.complained.emit(news.line)
        elif isinstance(news, ServerFell):
            self._show_why_not(news.error)
        elif isinstance(news, Changed):
            source = self._showing.source if self._showing and self.is_playing else None
            if source is None or source.ports or source.sites != self._workspace.sites():
                self.load(unasked=True)

    def _missed(self, path: str) -> None:
        self.complained.emit(f"Missing file: {path}")

    def _show_why_not(self, error: StudioError) -> None:
        self._drop_view()
        if error.code == "no_page":
            self._show_nothing_yet()
        elif error.code == "other_engine":
            self._notice("This game can’t play here yet", str(error))
        elif error.code == "not_started":
            self._notice("Ready when you are", str(error), "Start the game")
        elif error.code == "packages_missing":
            advice = "It is built on ready-made code, which has to be downloaded once."
            wanted = partial(self.packages_wanted.emit, True)
            self._notice("This game needs its packages", advice, "Get the packages", wanted)
        else:
            self._notice("The game could not start", str(error), "Try again")
            if error.code in GAME_FAULTS:
                self.complained.emit(error.message)

    def _show_nothing_yet(self) -> None:
        self._empty = True
        if self._working:
            self._notice("Your game is being built", "It appears here as soon as it is ready.")
        else:
            advice = "Describe a game in the chat. The folder has no page so far."
            self._notice("Nothing to play yet", advice)

    def _show_starting(self) -> None:
        def stop() -> None:
            for task in self._loads:
                task.cancel()
            self._drop_view()
            self._notice("The game is not running", "", "Start the game")

        self._notice("Starting the game…", "", "Stop starting", stop)
        self._bar.show()

    def _notice(
        self, headline: str, advice: str, action: str = "", act: Callable[[], object] | None = None
    ) -> None:
        self._headline.setText(headline)
        self._advice.setText(self._workspace.mask(advice))
        self._advice.setVisible(bool(advice))
        set_words(self._action, action)
        self._action.setVisible(bool(action))
        self._on_action = act or partial(self.load, clicked=True)
        self._bar.hide()
        self.setCurrentIndex(0)

    async def _keep_thumbnail(self) -> None:
        if self.view and self.view.isVisible() and not (picture := self.view.picture()).isNull():
            smooth = Qt.TransformationMode.SmoothTransformation
            small = picture.scaledToWidth(_THUMBNAIL_WIDTH, smooth)
            await asyncio.to_thread(_save_whole, small, self._game)


def _save_whole(picture: QImage, game: Game) -> None:
    """Making a PNG takes longer than a frame."""
    with contextlib.suppress(OSError, StudioError):
        write_whole(game.thumbnail, encoded(picture, "PNG"))
