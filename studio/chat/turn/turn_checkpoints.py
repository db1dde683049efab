"""Takes the checkpoints of one turn: one before the agent works, and one after each of its runs."""

import asyncio
from typing import Literal

from studio.base.records import events
from studio.base.records.checks import CheckNames, TurnChecks
from studio.chat.store.recorder import EventRecorder
from studio.games.checkpoints import Checkpoint
from studio.games.library import Game
from studio.runtimes.detect import checkpoints_of
from studio.sandbox.host.cancellation import uninterrupted

_NAMES_SHOWN = 5


class TurnCheckpoints:
    last: Checkpoint

    def __init__(self, game: Game, recorder: EventRecorder, label: str) -> None:
        self._recorder, self.label = recorder, label
        self.store = checkpoints_of(game)
        self.is_behind = False
        """Whether the files may have changed since `last`."""
        self.playtest_ok: bool | None = None
        """None until the files of `last` have been played."""
        self.checks = CheckNames()
        self.played: events.Playtested | None = None
        """The play-test of the files of `last`, with its checks."""

    def note_checks(self, found: TurnChecks) -> None:
        """Take these as the checks of `last`. One that changed in an earlier round stays listed."""
        self.checks = CheckNames(
            tuple(each.name for each in found.results if each.ok),
            tuple(each.name for each in found.results if not each.ok),
            tuple(dict.fromkeys([*self.checks.changed, *(each.name for each in found.changed)])),
        )

    async def save(self, moment: Literal["before", "after"], word: str = "") -> bool:
        """Save a checkpoint, and say whether the files have changed since this turn's last.

        `word` leads its name in place of the moment.
        """
        self._recorder.show_activity("Saving a checkpoint…")
        return await uninterrupted(self._save(moment, word or moment.capitalize()))

    async def _save(self, moment: Literal["before", "after"], word: str) -> bool:
        label = f"{word}: {self.label}"
        saved = await asyncio.to_thread(self.store.save, label, "turn")
        changed = moment == "after" and saved.content != self.last.content
        self.last, self.is_behind = saved, False
        self._recorder.emit(events.Checkpointed(saved.id, moment, changed))
        self._warn_of_left_out(saved)
        if changed:
            self.played = None
            self.playtest_ok, self.checks = None, CheckNames(changed=self.checks.changed)
        return changed

    def _warn_of_left_out(self, saved: Checkpoint) -> None:
        if saved.left_out:
            names = ", ".join(saved.left_out[:_NAMES_SHOWN])
            text = f"Checkpoints cannot hold these, so a rewind leaves them as they are: {names}."
            shown = (e.text for e in self._recorder.history() if isinstance(e, events.Notice))
            if text not in shown:
                self._recorder.emit(events.Notice(text))
