"""Has a game tested in a fresh context, which holds none of the agent's replies or files."""

import asyncio
from collections.abc import Sequence

from studio.base.records.conversation import UserSaid
from studio.base.records.events import Reviewed
from studio.base.records.plan import FeatureState
from studio.base.records.playtest import Report
from studio.base.resources import resource
from studio.chat.tester.conversation import converse
from studio.chat.tester.tools import open_tools
from studio.chat.tester.verdict import judge
from studio.engines.interface import TurnContext
from studio.engines.tools.result_text import cut, screenshots
from studio.engines.transcript import review_in_words
from studio.games.checkpoints import Checkpoint
from studio.runtimes.report_text import describe
from studio.workspace.checks.running import try_plans_checks
from studio.workspace.plan.features import Sighting
from studio.workspace.plan.status import read_plan
from studio.workspace.plan.store import PlanStore

_REQUEST_CHARACTERS = 8000


async def test_game(
    turn: TurnContext, checkpoint: Checkpoint, report: Report, requests: Sequence[str]
) -> Reviewed:
    """Have the turn's latest checkpoint tested, and note in the plan what was seen or broken.

    `report` is its play-test, and `requests` are the creator's own words.
    """
    pages = [resource("prompts", "review.md"), *sorted(resource("rubrics").glob("*.md"))]
    system = "\n\n".join(page.read_text(encoding="utf-8") for page in pages)
    has_plan = turn.tool_guard.profile().memory
    plan = await read_plan(turn.workspace, with_struck=True) if has_plan else []
    features = [each for each in plan if not each.struck]
    async with turn.open_tester() as model, open_tools(turn, checkpoint) as tools:
        text = turn.tool_guard.mask(_brief(requests, plan, tools.checks.names, report))
        brief = UserSaid(text, screenshots(report))
        given, usage = await converse(model, system, brief, tools, turn.show_progress)
    review = judge(given, features, tools.shots, usage)
    review = await turn.model.screen_review(review, review_in_words(review))
    if sightings := {
        each.feature: Sighting("tester", each.verdict == "seen", checkpoint.content, each.note)
        for each in review.wishes
        if each.feature and each.verdict != "not_reached"
    }:
        store = PlanStore(turn.workspace.game)
        await asyncio.to_thread(store.note_sightings, checkpoint.content, sightings)
    await try_plans_checks(turn.workspace)
    return review


def _brief(
    requests: Sequence[str], plan: Sequence[FeatureState], checks: Sequence[str], report: Report
) -> str:
    """Word the tester's task. It is not told what is proven, so that it looks for itself."""
    listed = [
        f"{number}. {each.title}" + f" (check: {each.check})" * (each.check in checks)
        for number, each in enumerate((each for each in plan if not each.struck), 1)
    ]
    sections = {
        "The creator asked for": cut("\n".join(requests), _REQUEST_CHARACTERS)
        or "Nothing is known.",
        "The plan": "\n".join(listed) or "There is none.",
        "The creator no longer wants": "\n".join(each.title for each in plan if each.struck),
        "The checks": ", ".join(checks),
        "The automatic play-test, whose pictures are not yours": describe(report),
    }
    return "\n\n".join(f"{heading}:\n{text}" for heading, text in sections.items() if text)
