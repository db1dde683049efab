"""What the creator can start in a chat: messages, reviews, improving and rewinds."""

import asyncio
import os
from collections.abc import Callable, Coroutine, Sequence
from typing import Any, Literal

from studio.base.errors import StudioError
from studio.base.records import events
from studio.base.records.conversation import ModelChoice
from studio.chat.chat import BUILD, Chat
from studio.ui.chat import rewind_actions
from studio.ui.chat.improve_dialog import ImproveDialog
from studio.ui.chat.usage import SpendingDialog
from studio.ui.composer.composer import Composer
from studio.ui.setup.readiness import Readiness
from studio.ui.widgets.operations import Operations

_FAULTS_SENT = 10


def open_choice(chat: Chat) -> str | None:
    """Return the id of the open choice card, which a typed message would answer."""
    cards = chat.approvals.open_cards()
    return next((card for card, question in cards.items() if question.kind == "choice"), None)


class ChatActions:
    """The chat pane's operations.

    Each acts on the chat that was shown at the click, even if another is shown by the time it ends.
    """

    def __init__(
        self,
        shown: Callable[[], Chat],
        composer: Composer,
        operations: Operations,
        readiness: Readiness,
    ) -> None:
        self._shown, self._composer = shown, composer
        self._operations, self._readiness = operations, readiness
        self._task: asyncio.Task[object] | None = None

    @property
    def is_acting(self) -> bool:
        return self._task is not None and not self._task.done()

    def one_at_a_time(self, work: Coroutine[Any, Any, object]) -> None:
        """Start `work` unless an action is under way, so that a second click does nothing."""
        if self.is_acting:
            work.close()
        else:
            self._task = self._operations.start(work, self._composer)

    def submit(self, when_busy: Literal["queue", "steer"]) -> None:
        """Send what is in the composer. While a choice card is open, steering text answers it."""
        chat, composer = self._shown(), self._composer

        async def send(model: ModelChoice) -> None:
            await composer.files_updated()
            if self._shown() is not chat:  # The box holds another chat's draft by now.
                return
            text, pictures, files = composer.message, composer.pictures, composer.files
            if when_busy == "steer" and (card := open_choice(chat)):
                chat.approvals.answer(card, "once", text=text or "See what I have attached.")
                composer.set_text(text := "")
                if not pictures and not files:
                    return
            chat.submit(text, pictures, files, model=model, when_busy=when_busy)
            composer.clear()

        self._with_model(send)

    def retry(self, after_refusal: bool = False) -> None:
        """Send the last turn's message again, with any of its files that the game has lost."""
        chat = self._shown()

        async def send(model: ModelChoice) -> None:
            last = chat.history(turns=1)
            message = next(event for event in last if isinstance(event, events.UserMessage))
            task = next(event.task for event in last if isinstance(event, events.TurnStarted))
            sent = zip(chat.files_of(message), message.files, strict=False)
            missing = [
                file for file, put in sent if not os.path.lexists(chat.game.folder / put.path)
            ]
            text = message.text or "Try again."
            if task == BUILD:
                chat.submit(text, message.pictures, missing, model=model)
            else:
                chat.continue_turn(model=model)

        self._with_model(send, after_refusal)

    def continue_turn(self) -> None:
        chat = self._shown()

        async def send(model: ModelChoice) -> None:
            chat.continue_turn(model=model)

        self._with_model(send)

    def fix(self, faults: Sequence[str]) -> None:
        """Ask the agent to fix the reported faults."""
        listed = "\n".join(f"> {' '.join(fault.split())}" for fault in faults[:_FAULTS_SENT])
        self.ask(f"Please fix what was reported here:\n{listed}")

    def ask(self, text: str) -> None:
        """Send `text` on the creator's behalf, and leave what is typed in the composer."""
        chat = self._shown()

        async def send(model: ModelChoice) -> None:
            chat.submit(text, model=model)

        self._with_model(send)

    def review(self) -> None:
        chat = self._shown()

        async def review(model: ModelChoice) -> None:
            chat.review(model=model)

        self._with_model(review)

    def improve(self) -> None:
        chat = self._shown()

        async def improve() -> None:
            model = chat.model or self._readiness.model
            is_priced = model is not None and model.input_price is not None
            knows_price = is_priced or chat.spending().usage.cost is not None
            dialog = ImproveDialog(self._composer.window(), knows_price=knows_price)
            if await dialog.ask() and (choice := await self._readiness.model_for_turn(chat.model)):
                chat.send(dialog.text, model=choice, task=dialog.task)

        self.one_at_a_time(improve())

    def rewind_to_message(self, checkpoint_id: str) -> None:
        window, chat = self._composer.window(), self._shown()

        async def rewind() -> None:
            if message := await rewind_actions.rewind_to_message(window, chat, checkpoint_id):
                self._composer.take_back(message.text, message.pictures, chat.files_of(message))

        self.one_at_a_time(rewind())

    def rewind_to_round(self, checkpoint_id: str) -> None:
        window = self._composer.window()
        self.one_at_a_time(rewind_actions.rewind_to_round(window, self._shown(), checkpoint_id))

    def undo_rewind(self, rewound: events.Rewound) -> None:
        self.one_at_a_time(
            rewind_actions.undo_rewind(self._composer.window(), self._shown(), rewound)
        )

    def _with_model(
        self, work: Callable[[ModelChoice], Coroutine[Any, Any, None]], after_refusal: bool = False
    ) -> None:
        """Run `work` once a model is ready.

        If the spending cap stops it, offer to raise the cap.
        """
        chat = self._shown()

        async def once_ready() -> None:
            at_work = chat.model if chat.busy else None
            if model := at_work or await self._readiness.model_for_turn(chat.model, after_refusal):
                try:
                    await work(model)
                except StudioError as error:
                    if error.code != "spending_cap":
                        raise
                    if await SpendingDialog(self._composer.window(), chat, str(error)).ask():
                        await work(model)

        self.one_at_a_time(once_ready())
