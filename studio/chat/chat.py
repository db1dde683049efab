"""One conversation about one game."""

import asyncio
import contextlib
import dataclasses
import logging
import time
from collections.abc import AsyncIterator, Callable, Collection, Sequence
from functools import partial
from secrets import token_hex
from typing import Literal, cast

from studio.base.errors import StudioError
from studio.base.records import events
from studio.base.records.conversation import File, ModelChoice, Picture, Usage
from studio.base.records.questions import LASTING, Choice
from studio.base.text import whole_text
from studio.chat.activity import Activity
from studio.chat.console import user_commands
from studio.chat.continuing import continuation_of
from studio.chat.dispatcher import TurnDispatcher
from studio.chat.limits import check_message
from studio.chat.queue import QueuedMessage, Ticket
from studio.chat.rewind import apply_rewind, finish_rewind, plan_rewind, point_in_chat
from studio.chat.skill_draft import draft_from_chat
from studio.chat.store.chat_store import ChatStore
from studio.chat.turn.metering import PictureBudget, Spending
from studio.chat.turn.turn_task import mark_interrupted
from studio.engines.model_keys import ModelKeys
from studio.engines.notices import report_quarantined
from studio.games.access.permits import Kind
from studio.games.checkpoints import RewindForecast, UnsureVersion
from studio.guard.grants import Secrets
from studio.guard.profiles import load_profile
from studio.guard.tool_guard import ToolGuard
from studio.runtimes.detect import checkpoints_of
from studio.sandbox.host.cancellation import uninterrupted
from studio.skills.skills import SkillDraft
from studio.workspace.turn_lock import TurnLock
from studio.workspace.workspace import Workspace

BUILD = events.Task("build")

Listener = Callable[[events.Event | Activity], None]

_log = logging.getLogger(__name__)


def _busy() -> StudioError:
    advice = "Wait for it to finish, or stop it."
    return StudioError("The agent is already working on this game.", advice, code="busy")


class Chat:
    """What a front calls to send messages, stop and rewind. Its dispatcher runs the turns."""

    def __init__(
        self,
        store: ChatStore,
        session: str,
        workspace: Workspace,
        *,
        keys: ModelKeys,
        secrets: Secrets,
        attended: bool,
    ) -> None:
        self.id, self.game, self.workspace = session, workspace.game, workspace
        self.checkpoints = checkpoints_of(self.game)
        self._store, self._keys, self._secrets = store, keys, secrets
        self._listeners: list[Listener] = []
        self._turns = turns = TurnDispatcher(
            store, session, workspace, self._publish, keys=keys, secrets=secrets, attended=attended
        )
        self.approvals, self.installs, self.queue = turns.approvals, turns.installs, turns.queue
        self.record = turns.record
        self._end_dead_turn()

    @property
    def busy(self) -> bool:
        return self._turns.busy

    @property
    def model(self) -> ModelChoice | None:
        return self._store.sessions.get(self.id).model

    @property
    def profile(self) -> str:
        return self._store.sessions.get(self.id).profile

    def history(self, turns: int | None = None) -> list[events.Event]:
        """List the events that no rewind took back, of all turns or the last few.

        Only a running turn has its text deltas.
        """
        live = self._store.unfinished_turn(self.id)
        ended = self._store.current_events(self.id, turns)
        return [event for event in ended if not live or event.seq < live[0].seq] + live

    async def whole_history(self) -> list[events.Event]:
        """Read all of `history`, without deltas and without holding the event loop up."""
        return await self._store.whole_history(self.id)

    def files_of(self, message: events.UserMessage) -> list[File]:
        """Load the files that were attached to a message, to send again."""
        return self._store.files(message)

    def subscribe(self, listener: Listener) -> Callable[[], None]:
        """Pass each event and activity to a listener, until the returned function is called."""
        self._listeners.append(listener)
        return lambda: self._listeners.remove(listener)

    def resume(self) -> None:
        """Make this the game's latest chat, whose profile the game's own processes then keep to."""
        self._store.sessions.change(self.id, used=time.time())
        self.workspace.live.rules_changed()

    def use_model(self, choice: ModelChoice) -> None:
        """Change the model, from the next turn on."""
        self._store.sessions.change(self.id, model=choice)

    def use_profile(self, name: str) -> None:
        """Change the profile. Only a person does this, and only between turns."""
        name, session = load_profile(name).name, self._store.sessions.get(self.id)
        if name == session.profile:
            return
        if session.pinned:
            raise StudioError("This chat’s profile is pinned.", "Start a new chat.", code="pinned")
        if self.busy or self.queue.is_live:
            raise StudioError(
                "The agent is working.", "Change the profile afterwards.", code="busy"
            )
        self._store.sessions.change(self.id, profile=name)
        self.workspace.live.rules_changed()

    def spending(self) -> Spending:
        session = self._store.sessions.get(self.id)
        usage = session.usage or Usage()
        used = self._store.context_used(self.id)
        return Spending(usage, used, session.context_size, session.cap_tokens, session.cap_dollars)

    @property
    def picture_budget(self) -> PictureBudget:
        return PictureBudget(self._store.sessions, self.id)

    def set_cap(self, *, tokens: int | None = None, dollars: float | None = None) -> None:
        """Set both caps, from the next request to the model on. None is no cap."""
        if not all(each is None or 0 < each < 2**62 for each in (tokens, dollars)):
            raise StudioError("A cap is a number above zero.", code="bad_limit")
        self._store.sessions.change(self.id, cap_tokens=tokens, cap_dollars=dollars)

    def revise_answer(self, card: events.ApprovalRequested, choice: Choice) -> None:
        """Change the answer on a card about a site or a folder."""
        question = card.question
        offered = {option.choice for option in question.options}
        if question.kind not in LASTING or choice not in offered - {"once"}:
            raise StudioError("That answer cannot be changed.", code="bad_answer")
        self.record(events.ApprovalAnswered(card.id, choice))
        if question.kind != "pictures":  # That answer never outlasts the chat.
            self.workspace.access.set_permit(
                cast("Kind", question.kind), question.target, choice == "game"
            )

    def submit(
        self,
        text: str,
        pictures: Sequence[Picture] = (),
        files: Sequence[File] = (),
        *,
        model: ModelChoice,
        when_busy: Literal["queue", "steer", "refuse"] = "queue",
        task: events.Task = BUILD,
        tools: Collection[str] | None = None,
        approvals: str | None = None,
    ) -> Ticket:
        """Start a turn now or later, and keep its model. If this raises, nothing was sent.

        `tools` and `approvals` narrow the chat's profile, for this turn.
        """
        check_message(text, pictures, files)
        message = QueuedMessage(
            id=token_hex(8),
            text=whole_text(text),
            model=model,
            pictures=tuple(pictures),
            files=tuple(File(whole_text(file.name), file.data) for file in files),
            task=task,
            tools=None if tools is None else tuple(sorted(each.strip().lower() for each in tools)),
            approvals=approvals,
            steers=when_busy == "steer" and task == BUILD,
        )
        if ticket := self._turns.start(message):
            return ticket
        if when_busy == "refuse":
            raise _busy()
        return self._turns.enqueue(message)

    def send(
        self,
        text: str,
        pictures: Sequence[Picture] = (),
        *,
        model: ModelChoice,
        task: events.Task = BUILD,
        tools: Collection[str] | None = None,
        approvals: str | None = None,
    ) -> "asyncio.Future[events.TurnFinished]":
        """Start a turn as `submit` does, but now or not at all."""
        return self.submit(
            text,
            pictures,
            model=model,
            when_busy="refuse",
            task=task,
            tools=tools,
            approvals=approvals,
        ).done

    def review(
        self, *, model: ModelChoice, tester: ModelChoice | None = None
    ) -> "asyncio.Future[events.TurnFinished]":
        return self.send("Review the game.", model=model, task=events.Task("review", tester=tester))

    def continue_turn(self, *, model: ModelChoice) -> Ticket:
        """Pick up the last turn, if it was cut short: a run with what is left of its budget."""
        if not self.busy:
            self._end_dead_turn()
        if self.busy or self._store.unfinished_turn(self.id):
            raise _busy()
        text, pictures, task, start = continuation_of(self._store, self.id)
        return self.submit(
            text,
            pictures,
            model=model,
            when_busy="refuse",
            task=task,
            tools=start.tools,
            approvals=start.approvals,
        )

    async def draft_skill(self) -> SkillDraft:
        return await draft_from_chat(self._store, self.id, self._keys, self.workspace.access.mask)

    async def cancel(self, turn_id: str) -> bool:
        """Cancel a running or a waiting turn, and say whether there was one. The queue goes on."""
        latest = self._turns.latest
        if latest and self.busy and latest.message.id == turn_id:
            latest.cancel()
            await asyncio.wait([latest.ended])
            return True
        return self.queue.remove(turn_id)

    async def stop(self) -> None:
        """Hold the queue, end the turn if one runs, and wait until its last process has gone."""
        self.queue.hold()
        if latest := self._turns.latest:
            latest.cancel()
            await asyncio.wait([latest.ended])

    async def until_idle(self) -> None:
        """Wait until no turn runs or waits, and no install runs."""
        await self._turns.until_idle()
        await self.installs.until_installed()

    async def close(self) -> None:
        await self.stop()
        await self.installs.close()
        await self._turns.until_idle()
        if self._turns.background_hooks:
            await asyncio.wait(self._turns.background_hooks)

    async def run_command(
        self, command: str, on_output: Callable[[str, str], None], stop: asyncio.Event
    ) -> user_commands.CommandOutcome:
        """Run the creator's own command under this chat's profile, whatever tools that lists."""
        if self.installs.installing:
            raise StudioError("Packages are being installed.", "Wait for that.", code="busy")
        tool_guard = ToolGuard(
            self.workspace,
            self.approvals,
            partial(self._store.cards, self.id),
            lambda: dataclasses.replace(load_profile(self.profile), tools=None),
            self._secrets,
        )
        outcome = await user_commands.run_command(
            self.workspace.game, self.workspace.sandboxes.main, tool_guard, command, on_output, stop
        )
        report_quarantined(outcome.violations, self.record)
        return outcome

    async def forecast_rewind(self, checkpoint_id: str) -> RewindForecast:
        """Stop the game's turn, and tell what a rewind to this checkpoint would meet."""
        target = await asyncio.to_thread(self.checkpoints.find, checkpoint_id)
        async with self._no_turn():
            return await asyncio.to_thread(self.checkpoints.forecast, target.id)

    async def changed_by_hand(self, checkpoint_id: str) -> list[str]:
        """Stop the game's turn, and list the creator's changes that a rewind would alter."""
        return (await self.forecast_rewind(checkpoint_id)).by_hand

    async def rewind(
        self,
        checkpoint_id: str,
        *,
        keep: Collection[str] = (),
        delete: Collection[str] = (),
        versions: Sequence[UnsureVersion] = (),
        with_chat: bool = False,
    ) -> events.Rewound:
        """Stop the game's turn and runs, and rewind as `Checkpoints.rewind` does."""
        target = (await asyncio.to_thread(self.checkpoints.find, checkpoint_id)).id
        if with_chat:  # Refuses before anything has been stopped.
            point_in_chat(await self.whole_history(), target)

        async def rewind() -> events.Rewound:
            planned = plan_rewind(await self.whole_history(), target, keep, with_chat=with_chat)
            await self.installs.close()
            game, live = self.workspace.game, self.workspace.live
            return await apply_rewind(
                game,
                live,
                self.id,
                planned,
                self.record,
                keep=keep,
                delete=delete,
                versions=versions,
            )

        async with self._no_turn():
            return await uninterrupted(rewind())

    @contextlib.asynccontextmanager
    async def _no_turn(self) -> AsyncIterator[None]:
        """Stop the game's turn, in whichever process, and hold its lock until the block ends."""
        await self.stop()
        lock = await TurnLock.seize(self.game.id)
        try:
            finish_rewind(self._store, self.game)
            mark_interrupted(self._store, self.game, self.id, self._publish)
            yield
        finally:
            lock.release()

    def _end_dead_turn(self) -> None:
        if self._store.unfinished_turn(self.id) and (lock := TurnLock.take(self.game.id)):
            try:
                mark_interrupted(self._store, self.game, self.id, self._publish)
            finally:
                lock.release()

    def _publish(self, update: events.Event | Activity) -> None:
        for listener in list(self._listeners):
            try:
                listener(update)
            except Exception:
                _log.exception("A listener failed; the turn goes on.")
