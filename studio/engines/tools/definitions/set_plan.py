"""The tool that keeps the game's plan, and has the creator approve it if they wish."""

import asyncio
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from studio.base.records import events
from studio.base.records.plan import MAX_FEATURES, MAX_TITLE
from studio.base.text import one_line
from studio.engines.interface import TurnContext
from studio.engines.plan_notes import plan_for_agent
from studio.engines.tools.arguments import BadCall
from studio.engines.tools.interface import AdmittedCall, ChatWords, Tally, Tool
from studio.guard.wording import BUILD_IT, plan_question
from studio.workspace.checks.running import try_plans_checks
from studio.workspace.plan.features import Feature, MergedPlan, Plan, merge, new_feature
from studio.workspace.plan.store import PlanStore

_NOT_APPROVED = "The creator has not approved the plan, so nothing may be built yet."


class Listed(Struct):
    title: Annotated[str, Meta(min_length=1, max_length=MAX_TITLE)]
    check: Annotated[str, Meta(max_length=200)] | None = None


class SetPlan(Tool):
    """Replace the game's plan, which the creator sees as a checklist. List every feature, in their
    words, with the name of the check that proves it, unless only the eye can judge it."""

    features: Annotated[list[Listed], Meta(max_length=MAX_FEATURES)]
    approve: Annotated[bool, Meta(description="If they asked to see the plan first.")] = False

    words = ChatWords("Updating the plan", "Updated the plan", Tally(5, "updated the plan"))

    async def run(self, call: AdmittedCall) -> str:
        turn = call.turn
        profile = turn.tool_guard.profile()
        if not profile.memory or profile.sandbox.read_only:
            raise BadCall("This chat's profile does not let you keep a plan.")
        merged = await asyncio.to_thread(self._merge, turn)
        if merged.dropped:
            turn.emit(
                events.Notice(f"The agent took this off the plan: {_titles(merged.dropped)}.")
            )
        lines = ["The plan is saved."]
        if merged.kept:
            lines.append(f"The creator asked for these, so they stay: {_titles(merged.kept)}.")
        if merged.refused:
            lines.append(f"The creator struck these out. Do not build: {_titles(merged.refused)}.")
        if self.approve or turn.tool_guard.hold or merged.plan.proposed:
            lines.append(await _ask_for_approval(turn, merged.plan))
        await try_plans_checks(turn.workspace)
        return "\n".join([*lines, await plan_for_agent(turn)])

    def _merge(self, turn: TurnContext) -> MergedPlan:
        mask, suffix = turn.tool_guard.mask, turn.workspace.runtime.check_suffix
        listed = [
            new_feature(
                mask(each.title),
                one_line(mask(each.check or "")).rpartition("/")[2].removesuffix(suffix),
            )
            for each in self.features
        ]
        merges: list[MergedPlan] = []

        def edit(plan: Plan) -> Plan:
            merges.append(merge(plan, listed))
            return merges[0].plan

        PlanStore(turn.workspace.game).change(edit)
        return merges[0]


async def _ask_for_approval(turn: TurnContext, plan: Plan) -> str:
    """Raise the card, and keep the agent from changing the game unless the answer is yes."""
    turn.tool_guard.hold = _NOT_APPROVED
    titles = [each.title for each in plan.features if not each.struck]
    answer = await turn.tool_guard.ask(plan_question(titles))
    if answer == BUILD_IT:
        store = PlanStore(turn.workspace.game)
        await asyncio.to_thread(store.change, lambda now: replace(now, proposed=()))
        turn.tool_guard.hold = ""
        return "The creator approves. Build it as it stands below."
    if answer:
        return f"{_NOT_APPROVED} They say: {answer}\nCall set_plan again with that taken in."
    return f"{_NOT_APPROVED} End your turn with one sentence."


def _titles(features: list[Feature]) -> str:
    return ", ".join(f"“{each.title}”" for each in features)


TOOL = SetPlan
