"""A turn that reviews the game, and one that goes round: review, build, review."""

import msgspec

from studio.base import events
from studio.base.errors import StudioError
from studio.chat.turn.baseline import last_report
from studio.chat.turn.context import Desk
from studio.chat.turn.fault_comparison import compare
from studio.chat.turn.metering import AllowanceSpent, MeteredModel
from studio.chat.turn.repair_loop import RepairLoop
from studio.chat.turn.review import review
from studio.chat.turn.turn_checkpoints import TurnCheckpoints
from studio.engines.transcript import review_in_words
from studio.games.checkpoints import Checkpoint
from studio.guard.guardrail_filter import GuardrailFilter, as_heard

_ROUND = (
    "Round {} of {}. Improve the game by the review above: every blocker first, then the nits that "
    "matter most. Keep what works, and everything that the creator asked for."
)


class Improver:
    def __init__(
        self,
        desk: Desk,
        saves: TurnCheckpoints,
        builder: RepairLoop,
        model: MeteredModel,
        guardrail_filter: GuardrailFilter,
    ) -> None:
        self._desk, self._saves, self._builder = desk, saves, builder
        self._model, self._guardrail_filter = model, guardrail_filter

    async def review(self) -> events.Reviewed:
        was_played = self._saves.playtest_ok is not None
        report = last_report(self._desk.history(), self._saves.last) if was_played else None
        if report is None:
            self._desk.say_busy("Playing the game…")
            report = await self._builder.play()
            self._saves.playtest_ok = report.ok
            faults = compare(report, report)
            self._desk.emit(events.Playtested(report, self._saves.last.content, *faults))
        self._desk.say_busy("Reviewing…")
        verdict = await review(self._model, report, _wishes(as_heard(self._desk.history())))
        return await self._guardrail_filter.of_review(verdict, review_in_words(verdict))

    async def improve(self, rounds: int) -> None:
        emit = self._desk.emit
        best: tuple[tuple[bool, int], Checkpoint] | None = None
        try:
            emit(verdict := await self.review())
            best = ((bool(self._saves.playtest_ok), verdict.score), self._saves.last)
            for number in range(1, rounds + 1):
                if not (verdict.blockers or verdict.nits):
                    emit(events.Notice("The review found nothing more to improve."))
                    return
                emit(events.Nudged(_ROUND.format(number, rounds), "round"))
                if not await self._builder.build(with_leftovers=False):
                    emit(events.Notice("That round changed nothing, so it was the last."))
                    return
                verdict = await self.review()
                standing = (bool(self._saves.playtest_ok), verdict.score)
                if standing < best[0]:
                    verdict = msgspec.structs.replace(verdict, better_checkpoint=best[1].id)
                else:
                    best = (standing, self._saves.last)
                emit(verdict)
        except AllowanceSpent:
            emit(
                events.Notice(
                    f"Improving stopped at its limit, after {self._model.spent:,} tokens."
                )
            )
            if best and self._saves.is_behind and await self._saves.save("after"):
                await self._builder.newly_wrong(self._builder.baseline(best[1]))
            self._offer_if_changed(best[1] if best else None)
        except StudioError:
            self._offer_if_changed(best[1] if best else None)
            raise

    def _offer_if_changed(self, best: Checkpoint | None) -> None:
        if best and (self._saves.is_behind or self._saves.last.content != best.content):
            text = "The last round was not reviewed, so its work may be unfinished or worse."
            self._desk.emit(events.Notice(text, better_checkpoint=best.id))


def _wishes(history: list[events.Event]) -> list[str]:
    building = {
        e.turn for e in history if isinstance(e, events.TurnStarted) and e.task.kind == "build"
    }
    said = [e.text for e in history if isinstance(e, events.UserMessage) and e.turn in building]
    return [e.summary for e in history if isinstance(e, events.Compacted)] + said
