"""Starts a chat's turns, one after another, and hands a running one the messages that steer it."""

import asyncio
import dataclasses
import time
from collections.abc import Callable
from functools import partial

from msgspec.structs import replace

from studio.base.errors import StudioError
from studio.base.records import events
from studio.chat.activity import Activity
from studio.chat.attachments import message_of
from studio.chat.install_approvals import InstallApprovals
from studio.chat.queue import Queue, QueuedMessage, Ticket, end_with
from studio.chat.rewind import finish_rewind
from studio.chat.store.chat_store import ChatStore
from studio.chat.store.recorder import EventRecorder
from studio.chat.turn.failures import failure_of
from studio.chat.turn.intake import IncomingMessage
from studio.chat.turn.metering import check_cap
from studio.chat.turn.turn import Turn
from studio.chat.turn.turn_task import TurnTask, mark_interrupted
from studio.engines.model_keys import ModelKeys
from studio.guard.approvals import Approvals
from studio.guard.grants import Secrets
from studio.guard.guardrails import Guardrails, load_guardrails
from studio.guard.profiles import Profile, load_profile, narrowed
from studio.guard.tool_guard import ToolGuard
from studio.workspace.assets import notes
from studio.workspace.turn_lock import TurnLock
from studio.workspace.workspace import Workspace

_POLL_SECONDS = 0.05  # For a game that another chat or another process is working on.


class TurnDispatcher:
    def __init__(
        self,
        store: ChatStore,
        session: str,
        workspace: Workspace,
        publish: Callable[[events.Event | Activity], None],
        *,
        keys: ModelKeys,
        secrets: Secrets,
        attended: bool,
    ) -> None:
        self._store, self._session, self._workspace = store, session, workspace
        self._keys, self._secrets, self._publish = keys, secrets, publish
        self._between_turns = EventRecorder(store, session, "", publish)
        self._cards = partial(store.cards, session)
        self._queue_task: asyncio.Task[None] | None = None
        self._beginning: EventRecorder | None = None
        self.latest: TurnTask | None = None
        """The latest turn, which is running or over."""
        self.background_hooks: set[asyncio.Task[None]] = set()
        """The closing hooks of stopped turns, for which Stop does not wait."""
        self.approvals = Approvals(self.record, attended=attended)
        self.installs = InstallApprovals(workspace, self.approvals, self._cards, self.record)
        self.queue = Queue(store.database, session, self.record, self._preempt)

    @property
    def busy(self) -> bool:
        """Whether a turn is running, from its first event until its last."""
        return self._recorder is not self._between_turns

    @property
    def _recorder(self) -> EventRecorder:
        if self.latest and not self.latest.is_over:
            return self.latest.recorder
        return self._beginning or self._between_turns

    def record(self, update: events.Event | Activity) -> None:
        """Show an activity, or store an event: as part of the turn, if one is running."""
        if isinstance(update, Activity):
            self._publish(update)
        else:
            self._recorder.emit(update)

    def start(self, message: QueuedMessage) -> Ticket | None:
        """Start a turn now, or return None if the game is being worked on.

        If this raises, nothing was sent.
        """
        incoming, guardrails = self._prepare(message, steers=False)
        check_cap(self._store.sessions.get(self._session), message.model)
        if self.busy or self.queue.is_live or not (lock := TurnLock.take(self._workspace.game.id)):
            return None
        return Ticket(
            message.id, asyncio.shield(self._start(message, incoming, guardrails, lock).ended)
        )

    def enqueue(self, message: QueuedMessage) -> Ticket:
        ticket = self.queue.add(message)
        self._start_queue_task()
        return ticket

    async def until_idle(self) -> None:
        while waits := [
            task for task in (self._queue_task, self._ending) if task and not task.done()
        ]:
            await asyncio.wait(waits)

    @property
    def _ending(self) -> "asyncio.Task[events.TurnFinished] | None":
        return self.latest.ended if self.latest else None

    def _prepare(
        self, message: QueuedMessage, *, steers: bool
    ) -> tuple[IncomingMessage, Guardrails]:
        """Check that a message may be sent, and make its event."""
        session = self._store.sessions.get(self._session)
        if session.key is not None and message.model.signed_in:
            raise StudioError(
                "A message from outside cannot go to an agent with its own sign-in: the sender "
                "could have it read out its token, and your other chats.",
                "Choose a model that is paid with a key, or one on this computer.",
                code="cannot_honour",
            )
        profile = load_profile(session.profile)
        narrowed(profile, tools=message.tools, approvals=message.approvals)
        guardrails = load_guardrails()
        screened = message.task.has_own_words and guardrails.at("input")
        folder = self._workspace.game.folder
        event = message_of(message, folder, profile, steers=steers, screened=screened)
        if message.task.kind == "build" and session.key is None:  # Not for a stranger's chat.
            event = replace(
                event,
                assets=notes.pending_lines(
                    self._workspace.game, self._workspace.access.restrictions
                ),
            )
        return IncomingMessage(event, message.files), guardrails

    def _start(
        self,
        message: QueuedMessage,
        incoming: IncomingMessage,
        guardrails: Guardrails,
        lock: TurnLock,
    ) -> TurnTask:
        """Record a turn's first events and start its task, which then owns the lock."""
        store, session = self._store, self._session
        try:
            finish_rewind(store, self._workspace.game)
            mark_interrupted(store, self._workspace.game, session, self._publish)
            store.sessions.change(session, model=message.model, used=time.time())
            profile = partial(self._profile_for, message)
            self._beginning = recorder = EventRecorder(store, session, message.id, self._publish)
            start = events.TurnStarted(
                message.model, message.task, profile().name, message.tools, message.approvals
            )
            recorder.emit(start)
            incoming = self._store_message(incoming)
        except BaseException:
            lock.release()
            raise
        finally:
            self._beginning = None
        tool_guard = ToolGuard(self._workspace, self.approvals, self._cards, profile, self._secrets)
        self.installs.begin_turn(may_ask=tool_guard.may_ask_for_network)
        turn = Turn(
            start,
            incoming,
            next_steering=self._next_steering,
            workspace=self._workspace,
            installs=self.installs,
            approvals=self.approvals,
            tool_guard=tool_guard,
            guardrails=guardrails,
            keys=self._keys,
            store=store,
            recorder=recorder,
        )
        self.latest = TurnTask(turn, message, recorder, lock, store, self.background_hooks)
        return self.latest

    def _store_message(self, incoming: IncomingMessage) -> IncomingMessage:
        event = self._recorder.emit(incoming.event)
        assert isinstance(event, events.UserMessage)
        self._store.keep_files(event, incoming.files)
        if event.assets:
            notes.clear_pending(self._workspace.game)
        return IncomingMessage(event, incoming.files)

    def _profile_for(self, message: QueuedMessage) -> Profile:
        """Load the chat's profile, narrowed as the message asks.

        An edit to the profile holds from the next call, and never undoes a turn's narrowing.
        """
        session = self._store.sessions.get(self._session)
        profile = load_profile(session.profile)
        if session.key is not None:  # A stranger could read the notes, or plant orders in them.
            profile = dataclasses.replace(profile, memory=False)
        tools = None if message.tools is None else set(message.tools)
        left = tools if tools is None or profile.tools is None else profile.tools & tools
        never = "never" if message.approvals == "never" else None
        return narrowed(profile, tools=left, approvals=never)

    def _next_steering(self) -> IncomingMessage | None:
        """Take the next message that joins the running turn, and store it.

        One that asks for a narrower turn gets its own.
        """
        latest = self.latest
        assert latest is not None
        narrowing = (latest.message.tools, latest.message.approvals)
        for message in self.queue.live() if latest.takes_steering else ():
            if message.steers and (message.tools, message.approvals) in ((None, None), narrowing):
                try:
                    incoming, _ = self._prepare(self.queue.in_full(message), steers=True)
                except StudioError:
                    continue  # It is refused in the open, when its own turn comes.
                if done := self.queue.take(message.id):
                    end_with(latest.ended, done)
                    self.record(events.Dequeued(message.id, "steered"))
                    self.approvals.wait_again()
                    return self._store_message(incoming)
        return None

    def _preempt(self) -> None:
        """Cancel the running turn, so that the first waiting message starts."""
        if self.latest:
            self.latest.cancel()
        self._start_queue_task()

    def _start_queue_task(self) -> None:
        if self._queue_task is None or self._queue_task.done():
            self._queue_task = asyncio.create_task(self._work_through_queue())

    async def _work_through_queue(self) -> None:
        try:
            while self.queue.is_live:
                if self.latest and not self.latest.ended.done():
                    await asyncio.wait([self.latest.ended])
                    if self.latest.was_seized:  # For a rewind, which these would only undo.
                        return
                elif lock := TurnLock.take(self._workspace.game.id):
                    self._start_next(lock)
                else:
                    await asyncio.sleep(_POLL_SECONDS)
        except StudioError as error:
            self._publish(events.Notice(f"The waiting messages are held. {error}"))
        finally:
            self.queue.hold()

    def _start_next(self, lock: TurnLock) -> None:
        message = done = None
        try:
            message = next(self.queue.live(), None)
            message = message and self.queue.in_full(message)
            if message and (done := self.queue.take(message.id)):
                end_with(
                    self._start(message, *self._prepare(message, steers=False), lock).ended, done
                )
                return
        except StudioError as error:
            if message is None or done is None:
                lock.release()
                raise
            self.record(events.Dequeued(message.id, "refused", str(error)))
            self.queue.settle(done, message.id, failure_of(error))
        lock.release()
