"""Runs a turn as a task, and writes its last event. However it ends, the chat is left valid."""

import asyncio
from collections.abc import Callable

from studio.base.errors import StudioError
from studio.base.records import events
from studio.chat.activity import Activity
from studio.chat.improve.record import RunRecord
from studio.chat.queue import QueuedMessage
from studio.chat.store.chat_store import ChatStore
from studio.chat.store.recorder import EventRecorder
from studio.chat.turn.close_open_events import close_open_events
from studio.chat.turn.failures import failure_of
from studio.chat.turn.turn import Turn
from studio.games.library import Game
from studio.workspace.turn_lock import TurnLock


class TurnTask:
    def __init__(
        self,
        turn: Turn,
        message: QueuedMessage,
        recorder: EventRecorder,
        lock: TurnLock,
        store: ChatStore,
        background_hooks: set[asyncio.Task[None]],
    ) -> None:
        self.message, self.recorder, self._background_hooks = message, recorder, background_hooks
        self._turn, self._lock, self._store = turn, lock, store
        self.is_over = self.was_seized = self._is_stopped = False
        self._closing_hooks: asyncio.Task[None] | None = None
        self._work = asyncio.create_task(turn.run())
        self.ended = asyncio.create_task(self._conclude())

    @property
    def takes_steering(self) -> bool:
        return not self._work.done() and not self._work.cancelling()

    def cancel(self) -> None:
        self._is_stopped = True
        for task in (self._work, self._closing_hooks):
            if task and not task.cancelling():
                task.cancel()

    async def _cancel_when_seized(self) -> None:
        await self._lock.until_wanted()
        self.was_seized = True
        self.cancel()

    async def _run_closing_hooks(self, status: events.TurnStatus) -> None:
        """Run the turn-end hooks: after a Stop in the background, and otherwise until a Stop."""
        hooks = asyncio.create_task(self._turn.run_closing_hooks(status, quietly=self._is_stopped))
        if self._is_stopped:
            self._background_hooks.add(hooks)
            hooks.add_done_callback(self._background_hooks.discard)
            return
        self._closing_hooks = hooks
        await asyncio.wait([hooks])
        if not hooks.cancelled():
            hooks.result()

    async def _conclude(self) -> events.TurnFinished:
        work, watch = self._work, asyncio.create_task(self._cancel_when_seized())
        await asyncio.wait([work])
        status: events.TurnStatus = "canceled" if work.cancelled() else "completed"
        error = None if work.cancelled() else work.exception()
        try:
            try:
                close_open_events(self._store, self.recorder, "failed" if error else status)
                await self._turn.conclude("failed" if error else status)
                await self._run_closing_hooks("failed" if error else status)
            except Exception as closing_error:
                error = error or closing_error
            failure = failure_of(error) if error else None
            ending = events.TurnFinished(
                "failed" if error else status,
                failure,
                self._turn.playtest_ok,
                self._turn.checks,
                self._turn.next_steps,
            )
            self.is_over = True
            stored = self.recorder.emit(ending)
            assert isinstance(stored, events.TurnFinished)
            return stored
        except StudioError as unstored:  # The one event that is shown without being stored.
            chat, turn = self.recorder.session, self.recorder.turn
            ending = events.TurnFinished("failed", failure_of(unstored), session=chat, turn=turn)
            self.recorder.show(ending)
            return ending
        finally:
            self.is_over = True
            watch.cancel()
            self._lock.release()


def mark_interrupted(
    store: ChatStore, game: Game, session: str, show: Callable[[events.Event | Activity], None]
) -> None:
    """End a turn whose studio died.

    The caller holds the game's lock, so a turn with no end can be no other.
    """
    if unfinished := store.unfinished_turn(session):
        recorder = EventRecorder(store, session, unfinished[0].turn, show)
        close_open_events(store, recorder, "interrupted")
        if isinstance(start := unfinished[0], events.TurnStarted) and start.task.kind == "improve":
            RunRecord(start, game, store, recorder).recover(unfinished)
        recorder.emit(events.TurnFinished("interrupted"))
