"""The left side of a game's page: one chat, with its bar and its composer."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QPushButton

from studio.base.records import events
from studio.base.records.conversation import ModelChoice
from studio.base.records.questions import Choice
from studio.chat.activity import Activity
from studio.chat.chat import Chat
from studio.chat.tool_call_text import describe_call
from studio.core import Studio
from studio.guard.profiles import load_profile
from studio.skills.commands import slash_commands
from studio.ui.chat.chat_actions import ChatActions, open_choice
from studio.ui.chat.chat_bar import ChatBar
from studio.ui.chat.chat_view import IS_BACK, ChatView
from studio.ui.chat.progress_line import WAITING, ProgressLine
from studio.ui.chat.usage import SpendingDialog, show_spending
from studio.ui.chat.waiting_list import WaitingList
from studio.ui.composer.composer import Composer
from studio.ui.composer.profile_button import ProfileButton
from studio.ui.setup.readiness import Readiness
from studio.ui.widgets.basic import (
    STRETCH,
    button,
    column,
    frame,
    row,
    set_caption,
    small_button,
)
from studio.ui.widgets.confirm import confirm_opening, confirm_putting_back
from studio.ui.widgets.desktop import open_in_browser
from studio.ui.widgets.operations import Operations

_TURNS_AT_A_TIME = 20  # Building widgets for a whole long chat would make opening it slow.
_TURNS = (events.TurnStarted, events.TurnFinished)
_SPENDS = (events.AssistantMessage, events.Reviewed, events.Compacted, events.TurnFinished)


class ChatPane(QFrame):
    settings_wanted = Signal(str)
    switched = Signal()
    check_wanted = Signal(str, str)
    file_wanted = Signal(str, int)
    """Gives the name and the title of a check that the creator wants to watch."""

    def __init__(
        self, studio: Studio, chat: Chat, operations: Operations, readiness: Readiness
    ) -> None:
        super().__init__()
        self._studio, self._operations, self._readiness = studio, operations, readiness
        self.chat = chat
        self._unsubscribe: Callable[[], None] = lambda: None
        self.bar = ChatBar(studio, operations, chat)
        self._view = view = ChatView(lambda card: self.chat.approvals.is_open(card), chat.game)
        self._waiting = WaitingList(operations)
        self._progress = ProgressLine()
        hint = "Say what to change, or type / for commands…"
        self.composer = composer = Composer(studio, operations, chat.id, hint=hint, verb="Send")
        self.chat_actions = chat_actions = ChatActions(
            lambda: self.chat, composer, operations, readiness
        )
        self._meter = small_button("", self._open_spending)
        composer.chips.addWidget(self._meter)
        review = button("Review", chat_actions.review, "chip", "magnifying-glass")
        improve = button("Keep improving", chat_actions.improve, "chip", "sparkle")
        self._profile = ProfileButton()
        self._idle_buttons = frame("", row(review, improve, STRETCH, self._profile, gap=6))
        parts = (self._idle_buttons, self._progress, self._waiting, composer)
        layout = column(self.bar, view, column(*parts, margins=(18, 8, 18, 18)), gap=0)
        layout.setStretch(1, 1)
        self.setLayout(layout)

        composer.take_drops_on(self)
        composer.commands.source = lambda: dict(slash_commands(load_profile(self.chat.profile)))
        composer.submitted.connect(lambda: chat_actions.submit("steer"))
        composer.queued.connect(lambda: chat_actions.submit("queue"))
        composer.stop_wanted.connect(self._stop)
        composer.model.chosen.connect(lambda choice: readiness.choose_model(choice, self.use_model))
        composer.model.connect_wanted.connect(self._ask_for_model)
        readiness.model_changed.connect(self._show_model)
        self.bar.switched.connect(self._switch)
        self._profile.chosen.connect(self._use_profile)
        view.model_wanted.connect(self._ask_for_model)
        view.page_wanted.connect(lambda link: operations.attempt(partial(open_in_browser, link)))
        view.link_chosen.connect(self._open_link)
        view.cap_wanted.connect(self._open_spending)
        view.earlier_wanted.connect(lambda: operations.attempt(self._show_earlier))
        view.retry_wanted.connect(chat_actions.retry)
        view.continue_wanted.connect(chat_actions.continue_turn)
        view.agent_fix_wanted.connect(lambda: chat_actions.retry(after_refusal=True))
        view.fix_wanted.connect(chat_actions.fix)
        view.ask_wanted.connect(chat_actions.ask)
        view.check_wanted.connect(self.check_wanted)
        view.file_wanted.connect(self.file_wanted)
        view.rewind_wanted.connect(chat_actions.rewind_to_message)
        view.round_wanted.connect(chat_actions.rewind_to_round)
        view.undo_wanted.connect(chat_actions.undo_rewind)
        view.fork_wanted.connect(self._fork)
        view.put_back_wanted.connect(self._put_back)
        view.settings_wanted.connect(self.settings_wanted)
        view.card_answered.connect(self._answer)
        view.choice_made.connect(self._choose)
        view.mind_changed.connect(self._change_mind)
        view.install_stop_wanted.connect(lambda: self.chat.installs.stop_install())
        self._show_chat()

    def use_model(self, choice: ModelChoice) -> None:
        self._operations.attempt(lambda: self.chat.use_model(choice))
        self._readiness.use_model(choice)
        show_spending(self._meter, self.chat.spending())

    def show_quarantine(self, held: set[str]) -> None:
        self._view.show_quarantine(held)

    def catch_up(self) -> None:
        """Show what another process, such as a command in a terminal, has added to the chat."""
        if not self.chat.busy and not self._view.ends_like(self.chat.history(turns=1)):
            self._show_history()

    def release(self) -> None:
        """Stop following the chat. A quit may call this again while the game is closing."""
        self._unsubscribe()
        self._unsubscribe = lambda: None
        self.composer.keep_draft()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Type into the message box, whatever part of the chat was last clicked."""
        if not self.composer.take_typing(event):
            super().keyPressEvent(event)

    def _open_link(self, address: str) -> None:
        async def ask() -> None:
            if await confirm_opening(self.window(), address):
                open_in_browser(address)

        self._operations.start(ask(), self)

    def _switch(self, chat: Chat) -> None:
        self.chat = chat
        self._operations.attempt(self._show_chat)
        self.composer.setFocus()
        self.switched.emit()

    def _show_chat(self) -> None:
        self._unsubscribe()
        self.composer.move_to(self.chat.id)
        self.chat.resume()
        self._unsubscribe = self.chat.subscribe(self._on_event)
        self._show_history()
        if progress := self.chat.installs.progress:
            self._view.show_progress(progress.card, progress.text)
        self._profile.show_profile(self.chat.profile)
        self._show_model()

    def _show_history(self) -> None:
        history, has_earlier = self._last(_TURNS_AT_A_TIME)
        self._view.show_history(history, has_earlier=has_earlier)
        self._waiting.show_chat(self.chat)
        self.bar.show_name()
        show_spending(self._meter, self.chat.spending())
        for event in history:
            if isinstance(event, events.TurnStarted):
                self._progress.began = event.time
        self._show_busy(self.chat.busy)
        if self.chat.busy and history and isinstance(history[-1], events.Retried):
            self._progress.count_down(history[-1])

    def _show_earlier(self) -> None:
        history, has_earlier = self._last(self._view.turns + _TURNS_AT_A_TIME)
        self._view.show_earlier(history, has_earlier=has_earlier)

    def _last(self, turns: int) -> tuple[list[events.Event], bool]:
        """Return the events of the last `turns` turns, and whether there are earlier ones."""
        history = self.chat.history(turns=turns + 1)
        starts = [i for i, event in enumerate(history) if isinstance(event, events.TurnStarted)]
        return (history[starts[-turns] :], True) if len(starts) > turns else (history, False)

    def _show_model(self) -> None:
        self.composer.model.show_choice(self.chat.model or self._readiness.model)

    def _show_busy(self, busy: bool) -> None:
        self._progress.say(WAITING if self.chat.approvals.waiting else "Thinking…")
        self._progress.setVisible(busy)
        self._idle_buttons.setVisible(not busy)
        hint = (
            "Type your own answer…"
            if open_choice(self.chat)
            else "Tell the agent more while it works…"
        )
        self.composer.set_busy(busy, hint if busy else "")

    def _on_event(self, event: events.Event | Activity) -> None:
        if isinstance(event, Activity):
            self._progress.say(event.text)
            self._view.show_progress(event.card, event.text)
            return
        if isinstance(event, events.Rewound):
            self._show_history()
            return
        self._view.add(event)
        if isinstance(event, events.TurnStarted):
            self._progress.began = event.time
        if isinstance(event, (*_TURNS, events.ApprovalRequested, events.ToolResult)):
            self._show_busy(self.chat.busy)
        elif isinstance(event, events.ApprovalAnswered):
            self._progress.say("Thinking…")
        elif isinstance(event, events.TextDelta):
            self._progress.say("Writing to you…")
        elif isinstance(event, events.ToolCall):
            self._progress.say(f"{describe_call(event).doing}…")
        elif isinstance(event, events.Retried):
            self._progress.count_down(event)
        if isinstance(event, (*_TURNS, events.UserMessage, events.Queued, events.Dequeued)):
            self._waiting.show_chat(self.chat)
        if isinstance(event, _SPENDS):
            self.bar.show_name()  # A chat is named during its first turn.
            show_spending(self._meter, self.chat.spending())

    def _stop(self) -> None:
        self._progress.say("Stopping…")
        self._operations.start(self.chat.stop())

    def _fork(self, message: events.UserMessage) -> None:
        attached = (message.pictures, self.chat.files_of(message))
        self.bar.fork(message, partial(self.composer.take_back, message.text, *attached))

    def _open_spending(self) -> None:
        self._operations.attempt(
            lambda: self._operations.start(SpendingDialog(self.window(), self.chat).ask(), self)
        )

    def _ask_for_model(self) -> None:
        async def ask() -> None:
            if choice := await self._readiness.ask_for_model(self.composer.model.choice):
                self.use_model(choice)

        self._operations.start(ask(), self)

    def _use_profile(self, name: str) -> None:
        self._operations.attempt(lambda: self.chat.use_profile(name))
        self._profile.show_profile(self.chat.profile)

    def _answer(self, card: str, choice: Choice, extras: list[str]) -> None:
        approvals = self.chat.approvals
        self.composer.setFocus()

        async def answer() -> None:
            if choice == "no" or await self._readiness.ensure("sandbox"):
                approvals.answer(card, choice, extras)

        self._operations.start(answer(), self)

    def _choose(self, card: str, text: str) -> None:
        choice: Choice = "once" if text else "no"
        self.composer.setFocus()
        self._operations.attempt(lambda: self.chat.approvals.answer(card, choice, text=text))

    def _change_mind(self, card: events.ApprovalRequested, choice: Choice) -> None:
        self._operations.attempt(lambda: self.chat.revise_answer(card, choice))

    def _put_back(self, quarantine_id: str, asked_by: QPushButton) -> None:
        async def put_back() -> None:
            if not await confirm_putting_back(self.window()):
                return
            await self._studio.put_back(self.chat.game, quarantine_id)
            set_caption(asked_by, IS_BACK)
            asked_by.setEnabled(False)

        self._operations.start(put_back(), asked_by)
