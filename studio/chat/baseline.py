"""How the game played before the agent's work, against which a fault is new or old."""

from collections.abc import Sequence
from pathlib import PurePosixPath

import msgspec

from studio.base import events
from studio.base.playtest import Report
from studio.chat.playing import play_checkpoint
from studio.games.checkpoints import Checkpoint, Checkpoints
from studio.games.sandboxing import AGENT_MEMORY_MIB

_NEVER_IN_A_COPY = {"node_modules", "dist", "build", "out"}


class Baseline:
    """It is found out only if something is wrong, as that can take a play-test of its own."""

    def __init__(
        self, store: Checkpoints, checkpoint: Checkpoint, history: Sequence[events.Event]
    ) -> None:
        self._store, self._checkpoint = store, checkpoint
        self._report = last_report(history, checkpoint)
        self._known = self._report is not None

    async def report(self) -> Report | None:
        """None if there was no game."""
        if not self._known:
            played = await play_checkpoint(self._store, self._checkpoint.id, AGENT_MEMORY_MIB)
            self._report, self._known = played and _without_the_copys_faults(played), True
        return self._report


def last_report(history: Sequence[events.Event], checkpoint: Checkpoint) -> Report | None:
    played = (event for event in reversed(history) if isinstance(event, events.Playtested))
    return next((event.report for event in played if event.content == checkpoint.content), None)


def unchecked_since(history: Sequence[events.Event]) -> str | None:
    """The opening checkpoint of the turns just before this one that stopped with work half done."""
    since, changed = None, False
    for event in reversed(history):
        match event:
            case events.Rewound() | events.TurnFinished(status="completed"):
                break
            case events.Checkpointed(changed=True) | events.TurnFinished(status="interrupted"):
                changed = True
            case events.Checkpointed(moment="before") if changed:
                since, changed = event.id, False
    return since


def _without_the_copys_faults(report: Report) -> Report:
    """A copy that lacks the game's packages says nothing of how the real game played."""
    if not any(_NEVER_IN_A_COPY & set(PurePosixPath(path).parts) for path in report.missing):
        return report
    return msgspec.structs.replace(report, blank=False, errors=(), responds_to_input=None)
