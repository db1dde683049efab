"""A turn that reviews the game, and one that goes round: review, build, review."""

from collections.abc import Sequence

import msgspec

from studio.base import events
from studio.base.errors import StudioError
from studio.chat.turn.baseline import last_report
from studio.chat.turn.fault_comparison import compare
from studio.chat.turn.metering import AllowanceSpent
from studio.chat.turn.repair_loop import RepairLoop
from studio.chat.turn.review import review
from studio.chat.turn.turn_checkpoints import TurnCheckpoints
from studio.engines.interface import TurnContext
from studio.engines.transcript import review_in_words
from studio.games.checkpoints import Checkpoint

_ROUND = (
    "Round {} of {}. Improve the game by the review above: every blocker first, then the nits that "
    "matter most. Keep what works, and everything that the creator asked for."
)


class Improver:
    def __init__(self, turn: TurnContext, checkpoints: TurnCheckpoints, loop: RepairLoop) -> None:
        self._turn, self._checkpoints, self._loop = turn, checkpoints, loop

    async def review(self) -> events.Reviewed:
        """Have the game reviewed, after a play-test unless this turn has one of these files."""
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
        verdict = await review(
            self._turn.model.unscreened, report, _requests(self._turn.read_history())
        )
        return await self._turn.model.screen_review(verdict, review_in_words(verdict))

    async def improve(self, rounds: int) -> None:
        """Review, and then build and review for up to `rounds` rounds."""
        emit = self._turn.emit
        best: tuple[tuple[bool, int], Checkpoint] | None = None
        try:
            emit(verdict := await self.review())
            best = ((bool(self._checkpoints.playtest_ok), verdict.score), self._checkpoints.last)
            for number in range(1, rounds + 1):
                if not (verdict.blockers or verdict.nits):
                    emit(events.Notice("The review found nothing more to improve."))
                    return
                emit(events.Nudged(_ROUND.format(number, rounds), "round"))
                if not await self._loop.run(check_unfinished=False):
                    emit(events.Notice("That round changed nothing, so it was the last."))
                    return
                verdict = await self.review()
                rank = (bool(self._checkpoints.playtest_ok), verdict.score)
                if rank < best[0]:
                    verdict = msgspec.structs.replace(verdict, better_checkpoint=best[1].id)
                else:
                    best = (rank, self._checkpoints.last)
                emit(verdict)
        except AllowanceSpent:
            emit(
                events.Notice(
                    f"Improving stopped at its limit, after {self._turn.meter.spent:,} tokens."
                )
            )
            if best and self._checkpoints.is_behind and await self._checkpoints.save("after"):
                await self._loop.find_new_faults(self._loop.baseline(best[1]))
            self._offer_if_changed(best[1] if best else None)
        except StudioError:
            self._offer_if_changed(best[1] if best else None)
            raise

    def _offer_if_changed(self, best: Checkpoint | None) -> None:
        """Offer the best checkpoint, if the game has changed since without a review."""
        if best and (self._checkpoints.is_behind or self._checkpoints.last.content != best.content):
            text = "The last round was not reviewed, so its work may be unfinished or worse."
            self._turn.emit(events.Notice(text, better_checkpoint=best.id))


def _requests(history: Sequence[events.Event]) -> list[str]:
    """Gather what the creator has asked for, with the summary of any earlier part."""
    build_turns = {
        e.turn for e in history if isinstance(e, events.TurnStarted) and e.task.kind == "build"
    }
    said = [e.text for e in history if isinstance(e, events.UserMessage) and e.turn in build_turns]
    return [e.summary for e in history if isinstance(e, events.Compacted)] + said
