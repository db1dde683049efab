"""Where the game runs; or, while it cannot, why not and the button that gets it going."""

import asyncio
import contextlib
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QStackedWidget

from studio.base.errors import StudioError
from studio.base.needs import Need
from studio.games.library.player_saves import clear_saves
from studio.games.library.starters import Starter
from studio.runtimes.failed_start import GAME_FAULTS
from studio.runtimes.session import Changed, CompileFailed, PreviewTarget, Printed, ServerStopped
from studio.runtimes.view import GameView
from studio.sandbox import SandboxError, SetupProblem
from studio.ui.setup.readiness import Readiness
from studio.ui.stage.play.notice import Notice
from studio.ui.stage.play.thumbnail_keeper import ThumbnailKeeper
from studio.ui.views import PREVIEWS, warm_up
from studio.ui.views.interface import Preview, PreviewOptions, StartsEarly
from studio.ui.widgets.operations import Operations
from studio.workspace.live_game import GameEvent
from studio.workspace.workspace import Workspace

_NOTICE_DELAY_MS = 300  # A reload that is quicker than this shows no notice in between.
_HOLD_MS = 3000  # Time for a dev server to notice a saved file, and to compile.


class GameScreen(QStackedWidget):
    """The game's view, or a notice in its place. All text in its signals is untrusted."""

    restarted = Signal()
    wanted = Signal()
    """The game has to be on show."""
    view_made = Signal(object)
    loaded = Signal()
    """A page has loaded in `view`."""
    error_reported = Signal(str)
    printed = Signal(str)
    notice_given = Signal(str)
    blocked = Signal(str)
    packages_wanted = Signal(bool)
    """The game needs its packages. Gives whether the creator clicked for them."""
    setup_wanted = Signal()

    def __init__(self, workspace: Workspace, operations: Operations, readiness: Readiness) -> None:
        super().__init__()
        self._readiness = readiness
        self._workspace, self._game, self._operations = workspace, workspace.game, operations
        self.preview: Preview | None = None
        self._target: PreviewTarget | None = None
        self.view: GameView | None = None
        self._loads: set[asyncio.Task[object]] = set()
        self._one_load = asyncio.Lock()
        self._warming: asyncio.Task[object] | None = None
        self._working = self._empty = self._lacks_packages = self._released = False
        self._preview_runtime = ""
        self._expected: Starter | None = None
        self.starter: Starter | None = None
        """The one that was just laid out. Until the game shows, a notice has its picture."""
        self._card = Notice()
        self.addWidget(self._card)

        self._thumbnail = ThumbnailKeeper(self, self._game, operations, lambda: self.view)
        self._notice_timer = QTimer(self, singleShot=True, interval=_NOTICE_DELAY_MS)
        self._notice_timer.timeout.connect(self._show_starting)
        self._hold_timer = QTimer(self, singleShot=True, interval=_HOLD_MS)
        self._hold_timer.timeout.connect(self._apply_live_updates)
        self._unsubscribe = workspace.live.subscribe(self._on_event)

    @property
    def is_playing(self) -> bool:
        return self.view is not None and self.currentWidget() is self.view

    @property
    def has_server(self) -> bool:
        """Whether the game on the screen comes from a process of its own."""
        return self.is_playing and self._target is not None and self._target.server is not None

    def load(self, *, unasked: bool = False, offer: bool = False, clicked: bool = False) -> None:
        """Start or reload the game.

        If `unasked`, its scripts start only if they have run before. With `offer`, missing packages
        raise the install card.
        """
        if not self._released:
            self._loads.add(
                task := self._operations.start(self._load(unasked, offer, clicked), self)
            )
            task.add_done_callback(self._loads.discard)

    def start_early(self, starter: Starter) -> None:
        """Start a starter out of sight, if the game is empty and its engine is slow to start."""
        self._expected = starter
        if self._empty:
            self._operations.start(self._start_early(starter), self)

    def show_install(self, progress: str | None) -> None:
        """Show an install's progress, if the game waits for packages. None is for its end."""
        if self._lacks_packages and progress:
            self._card.show_progress(self._workspace.access.mask(progress))
        elif self._lacks_packages:
            self.load(unasked=True)

    def set_working(self, working: bool) -> None:
        self._working = working
        self._apply_live_updates()
        if self._empty:
            self._show_nothing_yet()

    def hold_updates(self) -> None:
        """Keep a dev server from reloading the game for a moment.

        Call it before saving a change that the running game has already.
        """
        self._hold_timer.start()
        self._apply_live_updates()

    async def clear_saves(self) -> None:
        async with self._one_load:
            self._drop_view()  # With no chance to save as it goes.
            self._notice("Clearing the saved game…", "")
            try:
                await asyncio.to_thread(clear_saves, self._game)
            finally:
                self.load(unasked=True)

    async def address_for_browser(self) -> str:
        async with self._one_load:
            if self.preview is None or self._target is None:
                raise StudioError("The game is not running.", "Start it, and try again.")
            return await self.preview.address_for_browser()

    async def release(self) -> None:
        if not self._released:
            self._released = True
            self._unsubscribe()
        for task in self._loads:
            task.cancel()
        async with self._one_load:
            await self._thumbnail.finish()
            if self.view:
                await self.view.let_game_save()
            await self._close_preview()

    async def _load(self, unasked: bool, offer: bool, clicked: bool) -> None:
        async with self._one_load:
            self._empty = False
            self.restarted.emit()
            self._notice_timer.start()
            needs = self._workspace.runtime.needs
            try:
                target = await self._workspace.live.start(on_stage=True, unasked=unasked)
                if await self._readiness.ensure(needs.to_show, unasked=not clicked):
                    await self._show(target)
                else:
                    advice = "Something has to be set up first."
                    self._notice("The game can’t be shown yet", advice, "Set it up")
            except StudioError as error:
                self._show_why_not(error)
                if error.code == f"{needs.to_show}_missing":
                    self._notice("The game can’t be shown yet", error.message, "Set it up")
                    self._operations.start(self._set_up(needs.to_show, clicked), self)
                if error.code in ("server_failed", "build_failed"):
                    self._operations.start(
                        self._readiness.ensure(needs.for_scripts, unasked=not clicked), self
                    )
                if offer and error.code == "packages_missing" and not self._working:
                    self.packages_wanted.emit(False)
            except SetupProblem as problem:
                self._drop_view()
                self._notice(problem.title, problem.detail, "Set it up", self.setup_wanted.emit)
            except SandboxError as error:
                self._show_why_not(StudioError(str(error)))
            finally:
                self._notice_timer.stop()

    async def _warm_up(self) -> None:
        if await self._readiness.is_met("preview"):  # Or it would take the window down.
            await warm_up()

    async def _start_early(self, starter: Starter) -> None:
        async with self._one_load:
            if self._empty and not self._released:
                preview = await self._preview_for(starter.runtime)
                with contextlib.suppress(StudioError, SandboxError, OSError):  # `load` will tell.
                    if isinstance(preview, StartsEarly):
                        sandbox = await self._workspace.sandboxes.main()
                        await preview.start_starter(sandbox, self._game.folder)

    async def _set_up(self, need: Need, clicked: bool) -> None:
        if await self._readiness.find_and_fix(need, unasked=not clicked):
            self.load(unasked=True)

    async def _preview_for(self, runtime: str) -> Preview:
        if self._preview_runtime != runtime:
            await self._close_preview()
        if self.preview is None:
            game, report_error = self._game, self.error_reported.emit
            options = PreviewOptions(game.id, game.name, game.saves, self._on_missing, report_error)
            self.preview, self._preview_runtime = PREVIEWS[runtime](options), runtime
        return self.preview

    async def _show(self, target: PreviewTarget) -> None:
        preview = await self._preview_for(target.runtime)
        self._apply_live_updates()
        await preview.serve(target)
        self._target, self.starter, self._lacks_packages = target, None, False
        if self.view:
            self.view.reload()
        else:
            self._show_starting()
            self.view = preview.make_view(self, self._connect)
            self.addWidget(self.view)
        self.setCurrentWidget(self.view)

    async def _close_preview(self) -> None:
        self._drop_view()
        preview, self.preview = self.preview, None
        self._target, self._preview_runtime = None, ""
        if preview:
            await preview.close()

    def _apply_live_updates(self) -> None:
        if self.preview:  # A dev server would put each half-made change on the screen.
            self.preview.set_live_updates(not (self._working or self._hold_timer.isActive()))

    def _connect(self, view: GameView) -> None:
        view.setAccessibleName("The game")
        self._thumbnail.follow(view)
        view.loaded.connect(self.loaded)
        view.problem.connect(
            lambda text, file, line: self.error_reported.emit(f"{text} ({file}:{line})")
        )
        view.blocked.connect(self.blocked)
        view.link_refused.connect(
            lambda url: self.notice_given.emit(f"Links don’t open here: {url}")
        )
        view.message.connect(lambda text: self.notice_given.emit(f"The game says: {text}"))
        view.crashed.connect(lambda: self._notice(*view.ending, "Restart the game"))
        self.view_made.emit(view)

    def _drop_view(self) -> None:
        """Release the view, or a game that can no longer be shown would play on unseen."""
        view, self.view = self.view, None
        if view:
            view.release()
            view.deleteLater()

    def _on_event(self, event: GameEvent) -> None:
        if isinstance(event, Printed):
            self.printed.emit(event.line)
        elif isinstance(event, CompileFailed):
            self.error_reported.emit(event.line)
        elif isinstance(event, ServerStopped):
            self._show_why_not(event.error)
        elif isinstance(event, Changed):
            shown = self._target if self.is_playing else None
            if (
                not shown
                or shown.server is not None
                or shown.sites != self._workspace.access.sites()
            ):
                self.load(unasked=True)

    def _on_missing(self, path: str) -> None:
        self.error_reported.emit(f"Missing file: {path}")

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
            self._lacks_packages = True
        else:
            self._notice("The game could not start", str(error), "Try again")
            if error.code in GAME_FAULTS:
                self.error_reported.emit(error.message)

    def _show_nothing_yet(self) -> None:
        self._empty, self.starter = True, None
        if self._working:
            self._notice("Your game is being built", "It appears here as soon as it is ready.")
            if self._expected:
                self.start_early(self._expected)
            else:
                self._warming = self._warming or self._operations.start(self._warm_up(), self)
        else:
            advice = "Describe a game in the chat, and it appears here."
            self._notice("Nothing to play yet", advice)

    def _show_starting(self) -> None:
        def stop() -> None:
            for task in self._loads:
                task.cancel()
            self._drop_view()
            self._notice("The game is not running", "", "Start the game")

        self._notice("Starting the game…", "", "Stop starting", stop)
        self._card.show_busy()

    def _notice(
        self, headline: str, advice: str, action: str = "", act: Callable[[], object] | None = None
    ) -> None:
        self._lacks_packages = False
        picture = self.starter.thumbnail if self.starter else None
        act = act or partial(self.load, clicked=True)
        self._card.say(headline, self._workspace.access.mask(advice), action, act, picture)
        self.setCurrentIndex(0)
