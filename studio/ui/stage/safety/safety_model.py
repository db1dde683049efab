"""Keeps one game's state of safety current, for the header's chip and the Safety tab."""

import asyncio

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtGui import QGuiApplication

from studio.base.errors import StudioError
from studio.base.records import events
from studio.runtimes.session import Changed
from studio.safety.effective_policy import EffectivePolicy
from studio.safety.open_sites import OpenSite
from studio.safety.safety_service import SafetyService
from studio.sandbox import Violation
from studio.sandbox.host.recovery import Quarantined
from studio.ui.stage.stage_context import StageContext
from studio.workspace.live_game import GameEvent

_GATHER_MS = 60  # Changes come in bursts.


class SafetyModel(QObject):
    changed = Signal()

    def __init__(self, context: StageContext) -> None:
        super().__init__(context)
        self._context = context
        studio, workspace, game = context.studio, context.workspace, context.game
        self.safety = SafetyService(
            workspace, lambda: studio.chats.in_charge(game), studio.store.cards
        )
        self.works: bool | None = None
        """Whether the sandbox works, once that is known."""
        self.policy: EffectivePolicy | None = None
        self.trouble = ""
        """Why there is no policy."""
        self.sites: list[OpenSite] = []
        self.quarantine: list[Quarantined] = []
        self._reading: asyncio.Task[object] | None = None
        self._soon = QTimer(self, singleShot=True, interval=_GATHER_MS)
        self._soon.timeout.connect(self.refresh)
        self._unsubscribes = [workspace.access.monitor.subscribe(self._on_monitor)]
        self._unsubscribes.append(workspace.live.subscribe(self._on_game_event))
        context.chat_event.connect(self._on_event)
        context.phone.changed.connect(self._refresh_soon)
        context.pane.switched.connect(self._refresh_soon)
        app = QGuiApplication.instance()
        assert isinstance(app, QGuiApplication)
        app.applicationStateChanged.connect(self._on_state)
        self._refresh_soon()
        self.read_quarantine()

    @classmethod
    def of(cls, context: StageContext) -> "SafetyModel":
        """Return the context's one model, which is made on first use."""
        return context.findChild(cls) or cls(context)

    def release(self) -> None:
        self._soon.stop()
        if self._reading:
            self._reading.cancel()
        while self._unsubscribes:
            self._unsubscribes.pop()()

    def refresh(self) -> None:
        """Read the policy and the open sites again, and emit `changed`."""
        if not self._unsubscribes:
            return
        try:
            self.policy, self.trouble = self.safety.policy(), ""
        except StudioError as error:
            self.policy, self.trouble = None, str(error)
        try:
            self.sites = self.safety.sites(self.policy)
        except StudioError as error:
            self.policy, self.trouble = None, str(error)
        self.changed.emit()

    def read_quarantine(self) -> None:
        async def read() -> None:
            try:
                self.quarantine = await self.safety.quarantine()
                self._context.pane.show_quarantine({each.id for each in self.quarantine})
            except StudioError:
                if self.works:  # Otherwise the set-up dialog says what is wrong.
                    raise
            self._refresh_soon()

        if self._reading:
            self._reading.cancel()
        if self._unsubscribes:
            self._reading = self._context.operations.start(read(), self)

    def _refresh_soon(self) -> None:
        if self._unsubscribes and not self._soon.isActive():
            self._soon.start()

    def _on_state(self, state: Qt.ApplicationState) -> None:
        if state == Qt.ApplicationState.ApplicationActive:  # Rules can be edited by hand.
            self._refresh_soon()

    def _on_monitor(self) -> None:
        self._refresh_soon()
        if self.quarantine and self._reading and self._reading.done():  # Settings can empty it.
            self.read_quarantine()

    def _on_game_event(self, event: GameEvent) -> None:
        if isinstance(event, Violation) or (isinstance(event, Changed) and self.quarantine):
            self.read_quarantine()

    def _on_event(self, event: object) -> None:
        match event:
            case events.Notice(quarantine_id=str()) | events.TurnFinished() | events.Installed():
                self.read_quarantine()
            case events.ApprovalAnswered() | events.TurnStarted() | events.Rewound():
                self._refresh_soon()
