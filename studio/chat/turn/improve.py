"""Has the game reviewed as it now stands."""

from collections.abc import Sequence

from studio.base import events
from studio.chat.turn.baseline import last_report
from studio.chat.turn.fault_comparison import compare
from studio.chat.turn.review import review
from studio.chat.turn.turn_checkpoints import TurnCheckpoints
from studio.engines.interface import TurnContext
from studio.engines.transcript import review_in_words


class Improver:
    def __init__(self, turn: TurnContext, checkpoints: TurnCheckpoints) -> None:
        self._turn, self._checkpoints = turn, checkpoints

    async def review(self, goal: str = "") -> events.Reviewed:
        """Have the game reviewed, after a play-test unless this turn has one of these files.

        A run's `goal` is passed on even when a summary has taken the place of its message.
        """
        was_played = self._checkpoints.playtest_ok is not None
        report = (
            last_report(self._turn.read_history(), self._checkpoints.last) if was_played else None
        )
        if report is None:
            self._turn.show_progress("Playing the game…")
            report = await self._turn.playtest(())
            self._checkpoints.playtest_ok = report.ok
            faults = compare(report, report)
            self._turn.emit(events.Playtested(report, self._checkpoints.last.content, *faults))
        self._turn.show_progress("Reviewing…")
        requests = _requests(self._turn.read_history())
        requests += [goal] * bool(goal and not any(goal in each for each in requests))
        verdict = await review(self._turn.model.unscreened, report, requests)
        return await self._turn.model.screen_review(verdict, review_in_words(verdict))


def _requests(history: Sequence[events.Event]) -> list[str]:
    """Gather what the creator has asked for, with the summary of any earlier part."""
    starts = (each for each in history if isinstance(each, events.TurnStarted))
    with_wishes = {each.turn for each in starts if each.task.has_own_words}
    messages = (each for each in history if isinstance(each, events.UserMessage))
    said = [each.text for each in messages if each.steers or each.turn in with_wishes]
    return [e.summary for e in history if isinstance(e, events.Compacted)] + said
