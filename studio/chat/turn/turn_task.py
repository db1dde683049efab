"""One turn, from its first event to its last. However it ends, the chat is left valid."""

import asyncio
from collections.abc import Callable

from studio.base import events
from studio.base.errors import StudioError
from studio.chat.queue import Waiting
from studio.chat.store.chat_store import ChatStore
from studio.chat.store.recorder import EventRecorder
from studio.chat.turn.close_open_events import loose_ends
from studio.chat.turn.failures import failure_of
from studio.chat.turn.turn import Turn
from studio.workspace.turn_lock import TurnLock


class TurnTask:
    def __init__(
        self,
        turn: Turn,
        message: Waiting,
        recorder: EventRecorder,
        lock: TurnLock,
        store: ChatStore,
        afterwards: set[asyncio.Task[None]],
    ) -> None:
        self.message, self.recorder, self._afterwards = message, recorder, afterwards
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

    async def _give_way(self) -> None:
        await self._lock.until_wanted()
        self.was_seized = True
        self.cancel()

    async def _sign_off(self, status: events.TurnStatus) -> None:
        """After a Stop the closing hooks run in the background. A Stop while they run ends them."""
        hooks = asyncio.create_task(self._turn.sign_off(status, quietly=self._is_stopped))
        if self._is_stopped:
            self._afterwards.add(hooks)
            hooks.add_done_callback(self._afterwards.discard)
            return
        self._closing_hooks = hooks
        await asyncio.wait([hooks])
        if not hooks.cancelled():
            hooks.result()

    async def _conclude(self) -> events.TurnFinished:
        work, watch = self._work, asyncio.create_task(self._give_way())
        await asyncio.wait([work])
        status: events.TurnStatus = "canceled" if work.cancelled() else "completed"
        error = None if work.cancelled() else work.exception()
        try:
            try:
                _tie_up(self._store, self.recorder, "failed" if error else status)
                await self._turn.conclude()
                await self._sign_off("failed" if error else status)
            except Exception as closing_error:
                error = error or closing_error
            failure = failure_of(error) if error else None
            ending = events.TurnFinished(
                "failed" if error else status, failure, self._turn.playtest_ok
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


def mark_interrupted(store: ChatStore, session: str, show: Callable[[events.Event], None]) -> None:
    """The caller holds the game's lock, so a turn with no end is one whose studio died."""
    if unfinished := store.unfinished_turn(session):
        recorder = EventRecorder(store, session, unfinished[0].turn, show)
        _tie_up(store, recorder, "interrupted")
        recorder.emit(events.TurnFinished("interrupted"))


def _tie_up(store: ChatStore, recorder: EventRecorder, status: events.TurnStatus) -> None:
    recorder.flush()
    for event in loose_ends(store.unfinished_turn(recorder.session), status):
        recorder.emit(event)
