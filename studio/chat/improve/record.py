"""Keeps a run's state in the chat, and takes an unfinished round out of the game and back.

Invariants:
- When a run's turn is over, however it ended, the game holds no work that has not been checked.
- Work is saved as a checkpoint, and the state names that, before any of it is taken out. So a kill
  at any moment loses nothing, and taking it out again does no harm.
- What the creator has changed or attached stays.
"""

import asyncio
import contextlib
import itertools
from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from studio.base.errors import StudioError
from studio.base.paths import ATTACHMENTS
from studio.base.records import events
from studio.base.records.conversation import Usage
from studio.base.records.improving import Ending, RunState
from studio.chat.improve.budget import WorkClock, allowance_of, usage_since
from studio.chat.improve.summary import summarise
from studio.chat.store.chat_store import ChatStore
from studio.chat.store.recorder import EventRecorder
from studio.chat.turn.close_open_events import close_open_events
from studio.games.checkpoints import UnsureVersion
from studio.games.checkpoints.wording import BRING_BACK, unsure_words
from studio.games.library import Game
from studio.runtimes.detect import checkpoints_of
from studio.sandbox import SandboxError
from studio.sandbox.host.cancellation import uninterrupted
from studio.workspace.live_game import LiveGame

_LONGEST_STEP_SECONDS = 600  # A longer gap between two events was sleep.


def last_progress(store: ChatStore, chat: str, run: str) -> events.RunProgress | None:
    found = store.last(chat, "run_progress")
    if isinstance(found, events.RunProgress) and (found.state.id, found.state.chat) == (run, chat):
        return found
    return None


class RunRecord:
    def __init__(
        self, start: events.TurnStarted, game: Game, store: ChatStore, recorder: EventRecorder
    ) -> None:
        """Pick up the run that the turn belongs to, or begin one."""
        self.task, self._choice = start.task, start.model
        self._game, self._store, self._recorder = game, store, recorder
        self._checkpoints = checkpoints_of(game)
        chat, run = recorder.session, start.task.continues or recorder.turn
        self._found = last_progress(store, chat, run)
        new = RunState(run, chat, store.last_seq(chat), self._usage())
        self.state = self._found.state if self._found else new
        self._is_restoring = False
        self.clock = WorkClock(self.state.seconds, self.task.minutes)
        self.allowance = allowance_of(self.task, self.state.usage_before)

    def update(self, **changes: Any) -> None:
        state = replace(self.state, seconds=round(self.clock.seconds, 1), **changes)
        self._recorder.emit(events.RunProgress(state))
        self.state = state

    def close_open_calls(self) -> None:
        """Leave the chat valid for a model, after the agent was cut off."""
        close_open_events(self._store, self._recorder, "interrupted")

    def was_overtaken(self) -> bool:
        """Tell whether another chat has worked on the game since this run last did."""
        since, store = self._found.time if self._found else 0, self._store
        others = (e.id for e in store.sessions.of_game(self._game.id) if e.id != self.state.chat)
        found = (store.last(chat, kind) for chat in others for kind in ("turn_started", "rewound"))
        return any(event and event.time > since for event in found)

    async def put_away(self, live: LiveGame) -> bool:
        """Take the present round's work out of the game, and say whether there was any."""

        async def put_away() -> None:
            if draft := await asyncio.to_thread(self._save_draft):
                self.update(draft=draft)
                await self._restore(live, self.state.good.checkpoint)

        if not self.state.draft or self._is_restoring:
            await uninterrupted(put_away())
        return bool(self.state.draft)

    async def bring_back(self, live: LiveGame) -> None:
        async def bring_back() -> None:
            await self._restore(live, self.state.draft)
            self.update(draft="")

        if self.state.draft:
            await uninterrupted(bring_back())

    def sum_up(self, ending: Ending) -> None:
        """Write the summary, unless the run was cut short before its first round."""
        if self.state.good.checkpoint:
            self.update()
        if self.state.round or ending not in ("canceled", "interrupted", "failed"):
            usage = usage_since(self.state.usage_before, self._usage(), self._choice)
            cards, pictures = self._store.cards(self.state.chat), self._checkpoints.pictures
            self._recorder.emit(summarise(self.state, ending, usage, cards, pictures))

    def recover(self, turn: Sequence[events.Event]) -> None:
        """End a run whose studio died, given the events of its turn. This blocks."""
        if self._found is None:
            return
        later = [each for each in turn if each.seq >= self._found.seq]
        seconds = sum(
            min(max(0, after.time - event.time), _LONGEST_STEP_SECONDS)
            for event, after in itertools.pairwise(later)
            if not isinstance(event, events.Retried)
        )
        self.clock = WorkClock(self.state.seconds + seconds, None)
        try:
            if not self.was_overtaken() and (draft := self._save_draft()):
                self.update(draft=draft)
                self._tell_of(self._rewind(self.state.good.checkpoint))
            self.sum_up("interrupted")
        except StudioError as error:
            text = f"The unfinished round could not be taken out of the game. {error}"
            self._recorder.emit(events.Notice(text, better_checkpoint=self.state.good.checkpoint))

    def _usage(self) -> Usage:
        return self._store.sessions.get(self._recorder.session).usage or Usage()

    def _save_draft(self) -> str:
        """Return the checkpoint of the present round's work, or "" if it has done none."""
        state = self.state
        if state.phase != "building" or state.draft:
            return state.draft
        saved = self._checkpoints.save(f"Set aside: round {state.round} of improving", "turn")
        return saved.id if saved.content != state.good.content else ""

    async def _restore(self, live: LiveGame, checkpoint: str) -> None:
        self._is_restoring = True
        async with live.suspended():
            unsure = await asyncio.to_thread(self._rewind, checkpoint)
        self._is_restoring = False
        self._tell_of(unsure)

    def _tell_of(self, unsure: Sequence[UnsureVersion]) -> None:
        if unsure:
            self._recorder.emit(events.Notice(f"{unsure_words(unsure)} {BRING_BACK}"))

    def _rewind(self, checkpoint: str) -> list[UnsureVersion]:
        """Rewind, and list what went back although the creator may have saved it."""
        from studio.sandbox.host.recovery import stop_runs

        with contextlib.suppress(SandboxError):  # A run that will not end is no reason to give up.
            stop_runs(str(self._game.folder))
        altered = self._checkpoints.altered_since(checkpoint)
        attached = [path for path in altered if path.startswith(f"{ATTACHMENTS}/")]
        forecast = self._checkpoints.forecast(checkpoint)
        self._checkpoints.rewind(checkpoint, keep={*forecast.by_hand, *attached})
        return forecast.unsure
