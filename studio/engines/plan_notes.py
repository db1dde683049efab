"""Tells the agent how the plan stands, and what the creator has done to it.

The note is an event of the chat, so it reaches every engine alike, and leaves the prompt as it is.
"""

import asyncio

from msgspec.structs import replace

from studio.base.errors import StudioError
from studio.base.records import events
from studio.engines.interface import TurnContext
from studio.engines.notices import notify_once
from studio.workspace.plan.features import Plan
from studio.workspace.plan.status import read_plan
from studio.workspace.plan.store import PlanStore
from studio.workspace.plan.text import describe_plan

_HEADING = "The plan, for your information. Only the studio sets a status."
_ASK_FIRST = "The creator approves new features first: call set_plan before you build one."


async def tell_plan(turn: TurnContext) -> None:
    """Add a note on the plan to the chat, unless the agent knows all of it already."""
    if not turn.tool_guard.profile().memory:
        return
    try:
        text = await plan_for_agent(turn)
    except StudioError as error:
        notify_once(turn, str(error))
        return
    told = (
        each.text
        for each in reversed(turn.read_history())
        if (isinstance(each, events.Nudged) and each.reason == "plan")
        or (isinstance(each, events.ToolResult) and each.name == "set_plan")
    )
    last = next(told, None)
    if last.endswith(text) if last else text.endswith(describe_plan([])):
        return
    if screened := (await turn.model.screen_message(events.UserMessage(text))).text:
        turn.emit(events.Nudged(screened, "plan"))


async def plan_for_agent(turn: TurnContext) -> str:
    """Describe the plan, after those edits of the creator's that it has not described before."""
    store = PlanStore(turn.workspace.game)
    plan = await asyncio.to_thread(store.read)
    features = await read_plan(turn.workspace, with_struck=True)

    def without_news(now: Plan) -> Plan:
        return replace(now, news=tuple(each for each in now.news if each not in plan.news))

    if plan.news:
        await asyncio.to_thread(store.change, without_news)
    lines = [f"The creator {each}." for each in plan.news]
    lines += [_HEADING, describe_plan(features), *[_ASK_FIRST] * plan.ask_first]
    if waiting := [f"“{e.title}”" for e in features if e.id in plan.proposed and not e.struck]:
        lines.append(f"Not approved yet, and not to be built: {', '.join(waiting)}.")
    return turn.tool_guard.mask("\n".join(lines))
