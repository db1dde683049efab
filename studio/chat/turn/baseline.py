"""How the game played before the agent's work, against which a fault is new or old."""

from collections.abc import Sequence

from studio.base.records import events
from studio.base.records.checks import CheckResult
from studio.base.records.playtest import Report
from studio.games.checkpoints import Checkpoint
from studio.workspace.checkpoint_preview import playtest_checkpoint
from studio.workspace.workspace import Workspace


class Baseline:
    """The report on a checkpoint. It is fetched only when needed, as that can take a play-test."""

    def __init__(
        self, workspace: Workspace, checkpoint: Checkpoint, history: Sequence[events.Event]
    ) -> None:
        self._workspace, self._checkpoint = workspace, checkpoint
        self._report = last_report(history, checkpoint)
        self._known = self._report is not None

    async def report(self) -> Report | None:
        """Return the report, or None if the checkpoint holds no game."""
        if not self._known:
            self._report = await playtest_checkpoint(self._workspace, self._checkpoint.id)
            self._known = True
        return self._report


def last_report(history: Sequence[events.Event], checkpoint: Checkpoint) -> Report | None:
    """Find the chat's latest report on the same files as a checkpoint's."""
    played = (event for event in reversed(history) if isinstance(event, events.Playtested))
    return next((event.report for event in played if event.content == checkpoint.content), None)


def last_checks(history: Sequence[events.Event], checkpoint: Checkpoint) -> Sequence[CheckResult]:
    """Find the chat's latest results of checks on the same files as a checkpoint's."""
    played = (event for event in reversed(history) if isinstance(event, events.Playtested))
    return next((e.checks.results for e in played if e.content == checkpoint.content), ())


def unchecked_since(history: Sequence[events.Event]) -> str | None:
    """Find the opening checkpoint of the turns just before this one that left work half done."""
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
