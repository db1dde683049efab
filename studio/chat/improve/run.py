"""Goes round: one step of building, the checks, the tester. Each phase starts from stored state."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator

from msgspec.structs import replace

from studio.base.errors import StudioError
from studio.base.records import events
from studio.base.records.improving import Ending, SetAside, TesterScore
from studio.base.wall_clock import sleep_until
from studio.chat.improve import prompts
from studio.chat.improve.limit_wait import seconds_to_wait
from studio.chat.improve.proof import ProofGuard, standing_of
from studio.chat.improve.record import RunRecord
from studio.chat.turn.metering import AllowanceSpent
from studio.chat.turn.repair_loop import RepairLoop
from studio.chat.turn.review import review
from studio.chat.turn.turn_checkpoints import TurnCheckpoints
from studio.engines.interface import TurnContext
from studio.engines.plan_notes import tell_plan
from studio.guard.approvals import Approvals
from studio.workspace.plan.status import read_plan
from studio.workspace.plan.store import PlanStore

CARD_SECONDS = 120.0
_MOST_IDLE_ROUNDS = 2
_ENDS_THE_ROUND = ("step_limit", "repeating", "agent_over_limit")
"""Failures after which the round is judged as it stands, and the run goes on."""


class ImproveRun:
    def __init__(
        self,
        turn: TurnContext,
        checkpoints: TurnCheckpoints,
        record: RunRecord,
        approvals: Approvals,
    ) -> None:
        self._approvals = approvals
        self._turn, self._checkpoints, self._record = turn, checkpoints, record
        self._task, self._live = record.task, turn.workspace.live

    async def run(self, message: str) -> Ending:
        """Work until there is a reason to stop. `message` is the creator's, as screened."""
        with self._approvals.waiting_at_most(CARD_SECONDS):
            return await self._run(message)

    async def _run(self, message: str) -> Ending:
        record, goal = self._record, self._task.goal
        if not record.state.first.checkpoint:
            await self._take_stock()
            record.update(
                goal=goal if goal in message else message,
                first=record.state.good,
                reached=self._marks(),
                phase="ready" if goal else "testing",
            )
        elif record.state.phase == "building" and record.was_overtaken():
            self._drop_round("The game was changed in another chat before this round could go on.")
        try:
            return await self._go_round()
        except AllowanceSpent as spent:
            record.close_open_calls()
            if record.state.phase == "building":
                await record.bring_back(self._live)
                await self._judge(await self._check_round())
            await self._take_stock()
            return spent.what

    async def _go_round(self) -> Ending:
        waits = 0
        while True:
            try:
                if self._record.state.phase == "building":
                    await self._carry_on()
                elif self._record.state.phase == "testing":
                    await self._test()
                elif ending := await self._next_round():
                    return ending
                waits = 0
            except StudioError as error:
                if (seconds := seconds_to_wait(error, waits)) is None:
                    raise
                waits += 1
                await self._wait(error.message, seconds)

    async def _next_round(self) -> Ending | None:
        """Build the next round, or say why there is none."""
        record, turn = self._record, self._turn
        await self._take_stock()
        is_done, spent = self._is_done(), self._what_is_spent()
        if not spent and await turn.take_steering():
            await self._take_stock()  # The message may have brought files.
            record.update(idle_rounds=0)
        elif is_done or spent:
            return "done" if is_done else spent
        elif record.state.idle_rounds >= _MOST_IDLE_ROUNDS:
            return "stalled"
        await self._let_approved_work_go_on()
        await tell_plan(turn)
        record.update(round=record.state.round + 1, phase="building")
        turn.emit(events.RoundStarted(record.state.round, self._task.rounds))
        turn.emit(events.Nudged(prompts.round_prompt(record.state, self._task.rounds), "round"))
        await self._build()
        return None

    async def _let_approved_work_go_on(self) -> None:
        """Let features that wait for approval hold up no others. A whole plan stays held."""
        if self._turn.tool_guard.hold:
            plan = await asyncio.to_thread(PlanStore(self._turn.workspace.game).read)
            wanted = {each.id for each in plan.features if not each.struck}
            if plan.proposed and wanted - set(plan.proposed):
                self._turn.tool_guard.hold = ""

    def _what_is_spent(self) -> Ending | None:
        if 0 < self._task.rounds <= self._record.state.round:
            return "rounds"
        try:
            self._turn.meter.admit()
        except AllowanceSpent as spent:
            return spent.what
        return "time" if self._record.clock.left == 0 else None

    def _is_done(self) -> bool:
        state = self._record.state
        good, found = state.good, state.latest
        was_set_aside = any(each.round == state.round for each in state.set_aside)
        if good.broken or good.unproven or was_set_aside or (found and found.blockers):
            return False
        if good.has_plan and good.content != state.first.content:
            return True
        return found is not None and not (state.goal or found.nits)

    async def _carry_on(self) -> None:
        await self._record.bring_back(self._live)
        await self._checkpoints.save("after")
        self._turn.emit(events.Nudged(prompts.CARRY_ON.format(self._record.state.round), "round"))
        await self._build()

    async def _build(self) -> None:
        guard, loop = self._new_guard()
        self._checkpoints.label = f"round {self._record.state.round} of improving"
        good = await asyncio.to_thread(
            self._checkpoints.store.find, self._record.state.good.checkpoint
        )
        try:
            async with self._in_time():
                await loop.run(since=good)
        except StudioError as error:
            if error.code not in _ENDS_THE_ROUND:
                raise
            self._record.close_open_calls()
            self._turn.emit(events.Notice(error.message))
            guard = await self._check_round()
        await self._judge(guard)

    def _new_guard(self) -> tuple[ProofGuard, RepairLoop]:
        state = self._record.state
        guard = ProofGuard(self._turn.workspace, state.good, state.first_versions)
        return guard, RepairLoop(self._turn, self._checkpoints, guard.find_weakened)

    async def _check_round(self) -> ProofGuard:
        """Check what a round that was cut off has left, with no help from the agent."""
        (guard, loop), good = self._new_guard(), self._record.state.good
        await self._checkpoints.save("after")
        if self._checkpoints.last.content != good.content:
            await loop.check(await asyncio.to_thread(self._checkpoints.store.find, good.checkpoint))
        return guard

    async def _judge(self, guard: ProofGuard) -> None:
        """Keep the round, or set it aside."""
        record, state, played = self._record, self._record.state, self._checkpoints.played
        if self._checkpoints.last.content == state.good.content:
            record.update(phase="testing")
            return
        if why := next(iter(guard.losses(played)), "") or await self._objection(guard):
            await self._take_out()
            self._drop_round(why)
            return
        earlier = dict.fromkeys(guard.edited, state.good.checkpoint) | state.first_versions
        changed = (*state.changed_checks, *guard.edited.values(), *guard.weakened.values())
        plan = await read_plan(self._turn.workspace, with_struck=True)
        record.update(
            phase="testing",
            good=standing_of(self._checkpoints.last, played, plan),
            first_versions={n: each for n, each in earlier.items() if n not in guard.weakened},
            changed_checks=tuple(dict.fromkeys(changed)),
        )

    async def _objection(self, guard: ProofGuard) -> str:
        """Say why a round may not stay for its weakened checks, unless the creator allows it."""
        if not (titles := guard.weakened.values()):
            return ""
        answer = ""
        if self._turn.tool_guard.profile().approvals != "never":
            answer = (await self._approvals.ask(prompts.weakened_question(titles))).text
        if answer == prompts.KEEP:
            return ""
        said = f" The creator said: {answer}" if answer else ""
        return f"It weakened or removed the check for {prompts.quoted(titles)}.{said}"

    async def _take_out(self) -> None:
        await self._turn.player.close()
        await self._record.put_away(self._live)
        await self._checkpoints.save("after")

    def _drop_round(self, why: str) -> None:
        state = self._record.state
        aside = [SetAside(state.round, state.draft, why)] if state.draft else []
        self._record.update(
            phase="ready",
            draft="",
            set_aside=(*state.set_aside, *aside),
            idle_rounds=state.idle_rounds + 1,
        )
        for each in aside:
            self._turn.emit(events.RoundSetAside(each.round, each.checkpoint, each.why))

    async def _test(self) -> None:
        """Have the tester play files that it has not seen, and count whether the round helped."""
        record = self._record
        await self._take_stock()
        was = record.state
        is_new = was.latest is None or was.latest.content != was.good.content
        if is_new and (was.good.has_game or not (was.round or was.good.has_plan)):
            try:
                async with self._in_time():
                    verdict = await review(self._turn, self._checkpoints)
            except StudioError as error:
                if error.code != "bad_review":
                    raise
                self._turn.emit(events.Notice(f"{error.message} The run goes on without it."))
            else:
                self._take_in(verdict)
                await self._take_stock()
        now, marks = record.state, self._marks()
        has_helped = bool(set(marks) - set(was.reached)) or not was.round
        if was.best and was.latest and now.latest:
            has_helped |= now.latest.score > was.best.score
            has_helped |= now.latest.blockers < was.latest.blockers
        record.update(
            phase="ready",
            reached=tuple(dict.fromkeys((*was.reached, *marks))),
            idle_rounds=0 if has_helped else was.idle_rounds + 1,
        )

    def _take_in(self, verdict: events.Reviewed) -> None:
        good, best = self._record.state.good, self._record.state.best
        counts = (verdict.score, len(verdict.blockers), len(verdict.nits))
        found = TesterScore(good.checkpoint, good.content, *counts)
        if best and found.score < best.score:
            verdict = replace(verdict, better_checkpoint=best.checkpoint)
        else:
            best = found
        self._turn.emit(verdict)
        self._record.update(latest=found, best=best)

    def _marks(self) -> tuple[str, ...]:
        good = self._record.state.good
        done = (f"done {each}" for each in (*good.proven, *good.seen))
        return (*good.passing, *done, *["a plan"] * good.has_plan, *["a game"] * good.has_game)

    async def _take_stock(self) -> None:
        """Take the present files as good, between rounds. Only the creator has changed them."""
        checkpoints, good = self._checkpoints, self._record.state.good
        await checkpoints.save("after")
        if checkpoints.played is None:
            await RepairLoop(self._turn, checkpoints).check(checkpoints.last)
        plan = await read_plan(self._turn.workspace, with_struck=True)
        now = standing_of(checkpoints.last, checkpoints.played, plan)
        have_run = checkpoints.played and checkpoints.played.checks.results
        if good.passing and not have_run and now.content == good.content:
            now = replace(good, checkpoint=now.checkpoint)  # What was proven of these files holds.
        self._record.update(good=now)

    async def _wait(self, why: str, seconds: float) -> None:
        """Wait for a limit to reset, with the last good round in the game."""
        until = time.time() + seconds
        self._record.close_open_calls()
        await self._take_out()
        with self._record.clock.paused():
            self._turn.emit(events.Retried(why, max(0, until - time.time())))
            await sleep_until(until)

    @contextlib.asynccontextmanager
    async def _in_time(self) -> AsyncIterator[None]:
        timer = asyncio.timeout(self._record.clock.left)
        try:
            async with timer:
                yield
        except TimeoutError:
            if timer.expired():
                raise AllowanceSpent("time") from None
            raise
