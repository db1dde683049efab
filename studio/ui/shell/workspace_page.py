"""One open game: the chat on the left, the stage on the right."""

import asyncio
from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QSplitter, QWidget

from studio.base.needs import Need
from studio.base.records import events
from studio.chat.activity import Activity
from studio.chat.chat import Chat
from studio.core import Studio
from studio.games.library import Game
from studio.games.library.own_title import adopt_title
from studio.ui.chat.chat_pane import ChatPane
from studio.ui.setup.readiness import Readiness
from studio.ui.stage.stage import Stage
from studio.ui.stage.stage_context import StageContext
from studio.ui.widgets.operations import Operations
from studio.workspace.tweaks.tweak_controller import title_in

_CHAT_WIDTH, _CHAT_LEAST, _STAGE_LEAST = 430, 400, 500
_TITLE_MS = 1000  # Time for a game that has loaded to set its title.


class WorkspacePage(QSplitter):
    renamed = Signal()

    def __init__(
        self, studio: Studio, game: Game, operations: Operations, readiness: Readiness
    ) -> None:
        super().__init__(childrenCollapsible=False, handleWidth=1)
        self._studio, self._operations, self._readiness = studio, operations, readiness
        self.game = game
        self._watched: dict[Chat, Callable[[], None]] = {}

        self.pane = ChatPane(studio, studio.chats.latest(game), operations, readiness)
        self.composer, self._one_at_a_time = (
            self.pane.composer,
            self.pane.chat_actions.one_at_a_time,
        )
        self._add_side(self.pane, _CHAT_LEAST)

    def add_stage(self) -> None:
        """Build the other half, and start the game. Call it once, before anything else."""
        operations = self._operations
        self.context = StageContext(self._studio, self.pane, operations, self._readiness)
        self.stage = Stage(self.context)
        self._screen = self.stage.play.game_screen
        self._add_side(self.stage, _STAGE_LEAST)

        self.pane.switched.connect(self._watch)
        self._titled = QTimer(self, singleShot=True, interval=_TITLE_MS)
        self._titled.timeout.connect(lambda: operations.start(self._adopt_title(), self))
        self._from_screen = [
            self._screen.packages_wanted.connect(self._offer_install),
            self._screen.setup_wanted.connect(lambda: self._one_at_a_time(self._set_up())),
            self._screen.loaded.connect(self._titled.start),
            self._screen.blocked.connect(self._offer_site),
        ]
        self.context.tweaks_saved.connect(self._titled.start)
        self._watch()
        operations.start(self._open_game(), self)

    @property
    def chat(self) -> Chat:
        return self.pane.chat

    def set_chat_width(self, width: int) -> None:
        """Set the chat's width, or the usual one for 0. The stage takes what is left."""
        width = width or _CHAT_WIDTH
        self.setSizes([width, max(self.width() - width - self.handleWidth(), _STAGE_LEAST)])

    def share(self) -> None:
        from studio.ui.share.share_dialog import share

        async def paused() -> None:
            """Pause the game until the block ends, so that its last seconds can become a GIF."""
            pause = self.stage.play.commands["pause"]
            was_paused = pause.isChecked()
            pause.setChecked(pause.isEnabled())
            await share(self.window(), self.context, view=self._screen.view)
            pause.setChecked(was_paused)

        self._one_at_a_time(paused())

    async def release(self) -> None:
        """Stop following the chats, and end the game on the stage. A running turn goes on."""
        while self._watched:
            self._watched.popitem()[1]()
        while self._from_screen:  # A page that is being closed may still report.
            QObject.disconnect(self._from_screen.pop())
        self._titled.stop()
        self.pane.release()
        await self.stage.release()

    def _add_side(self, side: QWidget, least: int) -> None:
        side.setMinimumWidth(least)
        self.addWidget(side)
        self.setStretchFactor(self.count() - 1, self.count() - 1)

    async def _open_game(self) -> None:
        try:
            if await asyncio.to_thread(self.chat.checkpoints.recover):
                self._operations.present(
                    "A rewind had been cut short. It is finished now; Changes can undo it."
                )
        finally:
            self._screen.load(unasked=True, offer=True)

    async def _set_up(self) -> None:
        await self._readiness.recheck("sandbox")
        ready = self._readiness
        if await ready.ensure("sandbox") and await ready.fix_game_location(self.game.folder):
            self._screen.load()

    def _offer_install(self, clicked: bool) -> None:
        async def offer() -> None:
            if await self._readiness.ensure(self._scripts_need(), unasked=not clicked):
                self.chat.installs.offer_install(lambda error: self._operations.present(str(error)))

        self._operations.start(offer(), self)

    async def _adopt_title(self) -> None:
        shown = self._screen.view.title() if self._screen.view else ""
        title = self.context.access.mask(await title_in(self.context.workspace) or shown)
        if renamed := adopt_title(self._studio.library, self.game, title):
            self._studio.renew(renamed)
            self.renamed.emit()

    def _scripts_need(self) -> Need:
        return self.context.workspace.runtime.needs.for_scripts

    def _offer_site(self, url: str) -> None:
        self._operations.attempt(lambda: self.chat.installs.offer_sites([url]))

    def _watch(self) -> None:
        """Subscribe to every chat of the game, as the stage follows them all."""
        for chat in self._studio.chats.of(self.game):
            if chat not in self._watched:
                self._watched[chat] = chat.subscribe(self._on_event)
        self._show_working()

    def _show_working(self) -> None:
        working = next((chat for chat in self._watched if chat.busy), None)
        self.context.working.emit(working is not None)
        self.pane.bar.show_working(working)

    def _on_event(self, event: events.Event | Activity) -> None:
        self.context.chat_event.emit(event)
        match event:
            case events.Rewound():
                self._screen.load(unasked=True, offer=True)
            case events.ToolCall(name="install_packages"):
                self._operations.start(
                    self._readiness.ensure(self._scripts_need(), unasked=True), self
                )
            case events.TurnStarted() | events.ApprovalRequested() | events.ToolResult():
                self._show_working()
            case events.TurnFinished():
                self._show_working()
                if event.error and event.error.setup and not event.error.code.startswith("agent_"):
                    self._operations.start(self._set_up(), self)
