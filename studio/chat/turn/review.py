"""Has the game reviewed as it now stands: a play-test, and then the tester."""

from collections.abc import Sequence

from studio.base.records import events
from studio.chat.tester.testing import test_game
from studio.chat.turn.baseline import last_report
from studio.chat.turn.fault_comparison import compare
from studio.chat.turn.turn_checkpoints import TurnCheckpoints
from studio.engines.interface import TurnContext


async def review(turn: TurnContext, checkpoints: TurnCheckpoints) -> events.Reviewed:
    """Have the game tested, after a play-test unless this turn has one of these files."""
    was_played = checkpoints.playtest_ok is not None
    report = last_report(turn.read_history(), checkpoints.last) if was_played else None
    if report is None:
        turn.show_progress("Playing the game…")
        report = await turn.playtest(())
        checkpoints.playtest_ok = report.ok
        turn.emit(events.Playtested(report, checkpoints.last.content, *compare(report, report)))
    turn.show_progress("Reviewing…")
    requests = _requests(await turn.read_whole_history())
    return await test_game(turn, checkpoints.last, report, requests)


def _requests(history: Sequence[events.Event]) -> list[str]:
    """Gather what the creator has asked for, in their own words."""
    starts = (each for each in history if isinstance(each, events.TurnStarted))
    with_wishes = {each.turn for each in starts if each.task.has_own_words}
    messages = (each for each in history if isinstance(each, events.UserMessage))
    return [each.text for each in messages if each.steers or each.turn in with_wishes]
