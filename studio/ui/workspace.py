"""One open game: the chat on the left, the stage on the right."""

import asyncio
from collections.abc import Sequence

from PySide6.QtWidgets import QPushButton, QSplitter

from studio.base import events
from studio.base.conversation import ModelChoice, Picture
from studio.chat.step_words import describe_busy
from studio.core import Studio
from studio.games.library import Game
from studio.models.interface import Busy
from studio.ui.chat_view import ChatView
from studio.ui.composer import Composer
from studio.ui.operations import Operations
from studio.ui.readiness import Readiness
from studio.ui.stage import Stage
from studio.ui.widgets import OneLine, busy_bar, column, frame, set_words

_CHAT_WIDTH, _CHAT_LEAST, _STAGE_LEAST = 430, 380, 420


class Workspace(QSplitter):
    def __init__(
        self, studio: Studio, game: Game, operations: Operations, readiness: Readiness
    ) -> None:
        super().__init__(childrenCollapsible=False, handleWidth=1)
        self._studio, self._operations, self._readiness = studio, operations, readiness
        self.game, self.chat = game, studio.chat_for(game)
        self._changed = False
        self._sending: asyncio.Task[object] | None = None

        self._view = ChatView()
        self._activity = OneLine(kind="small")
        self._progress = frame("", column(self._activity, busy_bar(), gap=5, margins=(4, 0, 4, 0)))
        hint = "Say what to change…"
        self.composer = Composer(studio, operations, game.id, hint=hint, verb="Send")
        below = column(self._progress, self.composer, margins=(18, 0, 18, 18))
        left = frame("", column(self._view, below))
        self.stage = Stage(game, operations)
        for index, (side, least) in enumerate(((left, _CHAT_LEAST), (self.stage, _STAGE_LEAST))):
            side.setMinimumWidth(least)
            self.addWidget(side)
            self.setStretchFactor(index, index)
        self.setSizes([_CHAT_WIDTH, _STAGE_LEAST])

        self.composer.submitted.connect(self._submit)
        self.composer.stop_wanted.connect(self._stop)
        self.composer.model.chosen.connect(self._use_model)
        self.composer.model.connect_wanted.connect(self.ask_for_model)
        self._view.model_wanted.connect(self.ask_for_model)
        self._view.retry_wanted.connect(self._retry)
        self._view.put_back_wanted.connect(self._on_put_back)
        readiness.model_changed.connect(self._show_model)
        self._show_chat()
        self.stage.load()

    def ask_for_model(self) -> None:
        async def ask() -> None:
            if choice := await self._readiness.ask_for_model(self.composer.model.choice):
                self._use_model(choice)

        self._operations.start(ask(), self)

    def start_new_chat(self) -> None:
        self._unsubscribe()
        self.chat = self._studio.chat_for(self.game, new=True)
        self._show_chat()

    async def release(self) -> None:
        """A turn that is running goes on."""
        self._unsubscribe()
        self.composer.keep_draft()
        await self.stage.release()

    def _show_chat(self) -> None:
        self._view.show_history(self.chat.history())
        self._unsubscribe = self.chat.subscribe(self._on_news)
        self._changed = self.chat.busy
        self._set_busy(self.chat.busy)
        self._show_model()

    def _show_model(self) -> None:
        self.composer.model.show_choice(self.chat.model or self._readiness.model)

    def _use_model(self, choice: ModelChoice) -> None:
        self._operations.attempt(lambda: self.chat.use_model(choice))
        self._readiness.use_model(choice)

    def _submit(self) -> None:
        self._begin(self.composer.text, self.composer.pictures, from_composer=True)

    def _retry(self) -> None:
        last = [event for event in self.chat.history() if isinstance(event, events.UserMessage)][-1]
        self._begin(last.text, last.pictures, from_composer=False)

    def _begin(self, text: str, pictures: Sequence[Picture], *, from_composer: bool) -> None:
        async def send() -> None:
            if choice := await self._readiness.model_for_turn(self.chat.model):
                self.chat.send(text, pictures, model=choice)
                if from_composer:
                    self.composer.clear()

        if self._sending is None or self._sending.done():
            self._sending = self._operations.start(send(), self)

    def _stop(self) -> None:
        self._activity.setText("Stopping…")
        self._operations.start(self.chat.stop())

    def _on_put_back(self, quarantine_id: str, asked_by: QPushButton) -> None:
        async def put_back() -> None:
            await self._studio.put_back(quarantine_id)
            set_words(asked_by, "It is back")
            asked_by.setEnabled(False)

        self._operations.start(put_back(), asked_by)

    def _on_news(self, news: events.Event | Busy) -> None:
        if isinstance(news, Busy):
            self._activity.setText(describe_busy(news.tool, news.characters))
            return
        self._view.add(news)
        match news:
            case events.TurnStarted():
                self._set_busy(True)
            case events.TextDelta() | events.ToolCall():
                self._activity.setText("Working…")
            case events.Retried():
                self._activity.setText(f"Trying again in {news.seconds:.0f} s…")
            case events.ToolResult():
                self._changed |= bool(news.file and news.file.diff) or news.name == "run_command"
                self._activity.setText("Thinking…")
            case events.TurnFinished():
                self._set_busy(False)
                if self._changed:
                    self.stage.offer_new_version()
                self._changed = False
                if news.error and "sandbox" in news.error.code:
                    self._operations.start(self._readiness.recheck_sandbox())

    def _set_busy(self, busy: bool) -> None:
        self._activity.setText("Thinking…")
        self._progress.setVisible(busy)
        self.composer.set_busy(busy)
        self.stage.set_working(busy)
