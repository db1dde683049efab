"""One conversation about one game."""

import asyncio
import contextlib
import logging
import secrets
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from studio.base import events
from studio.base.conversation import ModelChoice, Picture
from studio.base.errors import StudioError
from studio.chat.loose_ends import loose_ends
from studio.chat.recorder import Recorder
from studio.chat.store import ChatStore, Session, whole_text
from studio.chat.turn_lock import TurnLock
from studio.engines.builtin import quarantine_notice
from studio.engines.interface import Engine, TurnContext
from studio.games.library import Game
from studio.models.interface import Busy, Model
from studio.sandbox import ProcessSandbox, SandboxError, SetupProblem

MAX_MESSAGE_CHARACTERS = 100_000  # About a quarter of a usual model's context.
MAX_PICTURES = 8

Listener = Callable[[events.Event | Busy], None]

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Means:
    """What a turn needs from the rest of the studio."""

    engine: Engine
    sandbox_for: Callable[[Game], Awaitable[ProcessSandbox]]
    open_model: Callable[[ModelChoice], Awaitable[Model]]


class Chat:
    def __init__(self, store: ChatStore, session: Session, game: Game, means: Means) -> None:
        self.id, self.game = session.id, game
        self.model = session.model
        self._store, self._means = store, means
        self._listeners: list[Listener] = []
        self._turn: asyncio.Task[events.TurnFinished] | None = None
        self._work: asyncio.Task[None] | None = None
        if store.unfinished_turn(self.id) and (lock := TurnLock.take(game.id)):
            try:
                self._mark_interrupted()
            finally:
                lock.release()

    @property
    def busy(self) -> bool:
        return self._work is not None

    def history(self) -> list[events.Event]:
        """Every event, but for the deltas of turns that have ended: their replies hold the text."""
        live = self._store.unfinished_turn(self.id)
        ended = self._store.events(self.id, deltas=False)
        return [event for event in ended if not live or event.seq < live[0].seq] + live

    def subscribe(self, listener: Listener) -> Callable[[], None]:
        self._listeners.append(listener)
        return lambda: self._listeners.remove(listener)

    def use_model(self, choice: ModelChoice) -> None:
        """From the next turn on."""
        self._store.set_model(self.id, choice)
        self.model = choice

    def send(
        self, text: str, pictures: Sequence[Picture] = (), *, model: ModelChoice
    ) -> "asyncio.Future[events.TurnFinished]":
        """Start a turn, and keep its model for this chat. If this raises, nothing was sent."""
        check_message(text, pictures)
        lock = TurnLock.take(self.game.id)
        if lock is None:
            raise StudioError(
                "The agent is already working on this game.",
                "Wait for it to finish, or stop it.",
                code="busy",
            )
        try:
            self._mark_interrupted()
            self.use_model(model)
            recorder = Recorder(self._store, self.id, secrets.token_hex(8), self._tell)
            recorder.emit(events.TurnStarted(model))
            recorder.emit(events.UserMessage(whole_text(text), tuple(pictures)))
        except BaseException:
            lock.release()
            raise
        self._work = asyncio.create_task(self._run(model, recorder))
        self._turn = asyncio.create_task(self._conclude(self._work, recorder, lock))
        return asyncio.shield(self._turn)

    async def stop(self) -> None:
        """End the turn, if one runs, and wait until its last process has gone."""
        if self._work and not self._work.cancelling():
            self._work.cancel()
        if self._turn:
            await asyncio.wait([self._turn])

    async def _run(self, choice: ModelChoice, recorder: Recorder) -> None:
        async with contextlib.AsyncExitStack() as stack:
            sandbox = await self._means.sandbox_for(self.game)
            stack.callback(_report_quarantine, sandbox, recorder)
            _report_quarantine(sandbox, recorder)
            model = await self._means.open_model(choice)
            stack.push_async_callback(model.close)
            history = self._store.events(self.id, deltas=False)
            await self._means.engine(
                TurnContext(self.game.folder, sandbox, model, history, recorder.emit, self._tell)
            )

    async def _conclude(
        self, work: "asyncio.Task[None]", recorder: Recorder, lock: TurnLock
    ) -> events.TurnFinished:
        await asyncio.wait([work])
        if work.cancelled():
            ending = events.TurnFinished("canceled")
        elif error := work.exception():
            ending = events.TurnFinished("failed", _failure(error))
        else:
            ending = events.TurnFinished("completed")
        self._work = None
        try:
            self._close_turn(recorder, ending)
        except StudioError as error:  # The one event that is shown though it could not be stored.
            ending = events.TurnFinished("failed", _failure(error), session=self.id)
            self._tell(ending)
        finally:
            lock.release()
        return ending

    def _mark_interrupted(self) -> None:
        if unfinished := self._store.unfinished_turn(self.id):
            recorder = Recorder(self._store, self.id, unfinished[0].turn, self._tell)
            self._close_turn(recorder, events.TurnFinished("interrupted"))

    def _close_turn(self, recorder: Recorder, ending: events.TurnFinished) -> None:
        recorder.flush()
        for event in loose_ends(self._store.unfinished_turn(self.id), ending.status):
            recorder.emit(event)
        recorder.emit(ending)

    def _tell(self, news: events.Event | Busy) -> None:
        for listener in list(self._listeners):
            try:
                listener(news)
            except Exception:
                _log.exception("A listener failed; the turn goes on.")


def check_message(text: str, pictures: Sequence[Picture] = ()) -> None:
    if not text.strip() and not pictures:
        raise StudioError("The message is empty.", "Say what to make or change.", code="empty")
    if len(text) > MAX_MESSAGE_CHARACTERS or len(pictures) > MAX_PICTURES:
        raise StudioError(
            f"One message holds {MAX_MESSAGE_CHARACTERS:,} characters and {MAX_PICTURES} pictures.",
            "Send it in parts, or put long text in a file in the game’s folder.",
            code="message_too_long",
        )


def _report_quarantine(sandbox: ProcessSandbox, recorder: Recorder) -> None:
    for violation in sandbox.take_violations():
        recorder.emit(quarantine_notice(violation))


def _failure(error: BaseException) -> events.Failure:
    if isinstance(error, StudioError):
        parts = (error.code, error.message, error.next_step)
    elif isinstance(error, SetupProblem):
        parts = (error.code, f"{error.title}.", error.detail)
    elif isinstance(error, SandboxError):
        parts = ("sandbox_failed", str(error), "Nothing ran outside the sandbox. Try again.")
    else:
        _log.error("A turn failed unexpectedly.", exc_info=error)
        message = f"Something unexpected went wrong in the studio ({type(error).__name__})."
        parts = ("internal", message, "What was finished is kept. Send your message again.")
    return events.Failure(*map(whole_text, parts))
