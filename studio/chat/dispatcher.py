"""Starts a chat's turns, one after another, and hands a running one the messages that steer it."""

import asyncio
import dataclasses
import time
from collections.abc import Callable
from functools import partial

from msgspec.structs import replace

from studio.base import events
from studio.base.errors import StudioError
from studio.chat.activity import Activity
from studio.chat.attachments import message_of
from studio.chat.install_approvals import InstallApprovals
from studio.chat.queue import Queue, Ticket, Waiting, end_with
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

_LOOK_SECONDS = 0.05  # For a game that another chat or another process is working on.


class TurnDispatcher:
    def __init__(
        self,
        store: ChatStore,
        session: str,
        workspace: Workspace,
        tell: Callable[[events.Event | Activity], None],
        *,
        keys: ModelKeys,
        secrets: Secrets,
        attended: bool,
    ) -> None:
        self._store, self._session, self._workspace = store, session, workspace
        self._keys, self._secrets, self._tell = keys, secrets, tell
        self._between_turns = EventRecorder(store, session, "", tell)
        self._cards = partial(store.cards, session)
        self._pump: asyncio.Task[None] | None = None
        self._beginning: EventRecorder | None = None
        self.running: TurnTask | None = None
        """The latest turn, which may be over."""
        self.background_hooks: set[asyncio.Task[None]] = set()
        """The closing hooks of stopped turns, for which Stop does not wait."""
        self.approvals = Approvals(self.record, attended=attended)
        self.installs = InstallApprovals(workspace, self.approvals, self._cards, self.record)
        self.queue = Queue(store.database, session, self.record, self._make_way)

    @property
    def busy(self) -> bool:
        """From a turn's first event until its last."""
        return self._recorder is not self._between_turns

    @property
    def _recorder(self) -> EventRecorder:
        if self.running and not self.running.is_over:
            return self.running.recorder
        return self._beginning or self._between_turns

    def record(self, news: events.Event | Activity) -> None:
        """As part of the turn, if one runs."""
        if isinstance(news, Activity):
            self._tell(news)
        else:
            self._recorder.emit(news)

    def start(self, message: Waiting) -> Ticket | None:
        """None if the game is being worked on. If this raises, nothing was sent."""
        said, guardrails = self._said(message, steers=False)
        check_cap(self._store.sessions.get(self._session), message.model)
        if self.busy or self.queue.is_live or not (lock := TurnLock.take(self._workspace.game.id)):
            return None
        return Ticket(
            message.id, asyncio.shield(self._start(message, said, guardrails, lock).ended)
        )

    def enqueue(self, message: Waiting) -> Ticket:
        ticket = self.queue.add(message)
        self._keep_going()
        return ticket

    async def until_idle(self) -> None:
        while waits := [task for task in (self._pump, self._ending) if task and not task.done()]:
            await asyncio.wait(waits)

    @property
    def _ending(self) -> "asyncio.Task[events.TurnFinished] | None":
        return self.running.ended if self.running else None

    def _said(self, message: Waiting, *, steers: bool) -> tuple[IncomingMessage, Guardrails]:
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
        screened = message.task.kind == "build" and guardrails.at("input")
        folder = self._workspace.game.folder
        event = message_of(message, folder, profile, steers=steers, screened=screened)
        if message.task.kind == "build" and session.key is None:  # Not for a stranger's chat.
            event = replace(
                event,
                assets=notes.untold(self._workspace.game, self._workspace.access.restrictions),
            )
        return IncomingMessage(event, message.files), guardrails

    def _start(
        self, message: Waiting, said: IncomingMessage, guardrails: Guardrails, lock: TurnLock
    ) -> TurnTask:
        store, session = self._store, self._session
        try:
            finish_rewind(store, self._workspace.game)
            mark_interrupted(store, session, self._tell)
            store.sessions.change(session, model=message.model, used=time.time())
            profile = partial(self._profile_for, message)
            self._beginning = recorder = EventRecorder(store, session, message.id, self._tell)
            start = events.TurnStarted(message.model, message.task, profile().name)
            recorder.emit(start)
            said = self._stored(said)
        except BaseException:
            lock.release()
            raise
        finally:
            self._beginning = None
        tool_guard = ToolGuard(self._workspace, self.approvals, self._cards, profile, self._secrets)
        self.installs.begin_turn(may_ask=tool_guard.may_ask_for_network)
        turn = Turn(
            start,
            said,
            next_steering=self._steering,
            workspace=self._workspace,
            installs=self.installs,
            tool_guard=tool_guard,
            guardrails=guardrails,
            keys=self._keys,
            store=store,
            recorder=recorder,
        )
        self.running = TurnTask(turn, message, recorder, lock, store, self.background_hooks)
        return self.running

    def _stored(self, said: IncomingMessage) -> IncomingMessage:
        event = self._recorder.emit(said.event)
        assert isinstance(event, events.UserMessage)
        self._store.keep_files(event, said.files)
        if event.assets:
            notes.mark_told(self._workspace.game)
        return IncomingMessage(event, said.files)

    def _profile_for(self, message: Waiting) -> Profile:
        """An edit to the profile holds from the next call, and never undoes a turn's narrowing."""
        session = self._store.sessions.get(self._session)
        profile = load_profile(session.profile)
        if session.key is not None:  # A stranger could read the notes, or plant orders in them.
            profile = dataclasses.replace(profile, memory=False)
        tools = None if message.tools is None else set(message.tools)
        left = tools if tools is None or profile.tools is None else profile.tools & tools
        never = "never" if message.approvals == "never" else None
        return narrowed(profile, tools=left, approvals=never)

    def _steering(self) -> IncomingMessage | None:
        """The next message that joins the turn. One that asks for a narrower turn gets its own."""
        running = self.running
        assert running is not None
        terms = (running.message.tools, running.message.approvals)
        for message in self.queue.live() if running.takes_steering else ():
            if message.steers and (message.tools, message.approvals) in ((None, None), terms):
                try:
                    said, _ = self._said(self.queue.in_full(message), steers=True)
                except StudioError:
                    continue  # It is refused in the open, when its own turn comes.
                if done := self.queue.take(message.id):
                    end_with(running.ended, done)
                    self.record(events.Dequeued(message.id, "steered"))
                    return self._stored(said)
        return None

    def _make_way(self) -> None:
        if self.running:
            self.running.cancel()
        self._keep_going()

    def _keep_going(self) -> None:
        if self._pump is None or self._pump.done():
            self._pump = asyncio.create_task(self._work_through_queue())

    async def _work_through_queue(self) -> None:
        try:
            while self.queue.is_live:
                if self.running and not self.running.ended.done():
                    await asyncio.wait([self.running.ended])
                    if self.running.was_seized:  # For a rewind, which these would only undo.
                        return
                elif lock := TurnLock.take(self._workspace.game.id):
                    self._start_next(lock)
                else:
                    await asyncio.sleep(_LOOK_SECONDS)
        except StudioError as error:
            self._tell(events.Notice(f"The waiting messages are held. {error}"))
        finally:
            self.queue.hold()

    def _start_next(self, lock: TurnLock) -> None:
        message = done = None
        try:
            message = next(self.queue.live(), None)
            message = message and self.queue.in_full(message)
            if message and (done := self.queue.take(message.id)):
                end_with(self._start(message, *self._said(message, steers=False), lock).ended, done)
                return
        except StudioError as error:
            if message is None or done is None:
                lock.release()
                raise
            self.record(events.Dequeued(message.id, "refused", str(error)))
            self.queue.settle(done, message.id, failure_of(error))
        lock.release()
