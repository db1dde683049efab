"""Takes the creator's messages into a turn: screens each, and puts its files into the game."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from studio.base.records import events
from studio.base.records.conversation import File
from studio.chat.attachments import put_file
from studio.chat.store.recorder import EventRecorder
from studio.chat.turn.turn_checkpoints import TurnCheckpoints
from studio.guard.guardrail_filter import GuardrailFilter, as_model_sees
from studio.sandbox import ProcessSandbox


class IncomingMessage(NamedTuple):
    event: events.UserMessage
    files: Sequence[File]


class MessageIntake:
    def __init__(
        self,
        first: IncomingMessage,
        next_steering: Callable[[], IncomingMessage | None],
        *,
        folder: Path,
        recorder: EventRecorder,
        checkpoints: TurnCheckpoints,
    ) -> None:
        """`next_steering` takes the next steering message off the queue, and stores it."""
        self._next_steering = next_steering
        self._folder, self._recorder, self._checkpoints = folder, recorder, checkpoints
        self.pending_files = first.event.files
        """The attachments that have yet to be put into the game."""

    async def take(
        self, message: IncomingMessage, guardrails: GuardrailFilter, sandbox: ProcessSandbox
    ) -> events.UserMessage | None:
        """Return the message as the model may read it, or None if a guardrail withholds it."""
        emit, recorded = self._recorder.emit, list[events.Event]([message.event])
        self.pending_files = message.event.files
        if message.event.screened:
            self._recorder.show_activity("Reading your message…")
            recorded.append(verdict := await guardrails.screen_message(message.event))
            emit(verdict)
            if verdict.text is None:
                self.pending_files = ()
                if message.event.steers:  # A reply of the agent's would end its turn.
                    emit(events.Notice(verdict.reply))
                else:
                    emit(events.TextDelta(verdict.reply))
                    emit(events.AssistantMessage(verdict.reply))
                return None
        self._checkpoints.is_behind |= bool(message.files)
        for file, attachment in zip(message.files, message.event.files, strict=True):
            if not await put_file(sandbox, self._folder, attachment, file):
                emit(events.Notice(f"{attachment.path} could not be put into the game."))
            self.pending_files = self.pending_files[1:]
        screened = as_model_sees(recorded)[0]
        assert isinstance(screened, events.UserMessage)
        return screened

    async def take_steering(
        self, guardrails: GuardrailFilter, sandbox: ProcessSandbox
    ) -> list[events.UserMessage]:
        """Take every message that has joined the turn since the last call."""
        taken = []
        while message := self._next_steering():
            if screened := await self.take(message, guardrails, sandbox):
                taken.append(screened)
        return taken
