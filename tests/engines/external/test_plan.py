"""An outside agent keeps the plan over MCP, is held to it, and can be the tester."""

import json

from studio.base.records import events
from studio.base.records.conversation import ModelChoice
from studio.workspace.plan import edits
from studio.workspace.plan.status import read_plan
from studio.workspace.plan.store import PlanStore
from tests.engines.external.puppet import Puppet, agent_tools
from tests.support.samples.plans import lay_shop, played


async def test_it_is_told_the_plan_sets_it_and_waits_for_approval(bench, monkeypatch):
    PlanStore(bench.game).change(lambda plan: edits.add(plan, "A cat"))
    bench.answer_with("no")
    puppet, answers = Puppet(bench, monkeypatch), []

    async def play(host):
        async with agent_tools(host) as agent:
            await agent.step("touch before.md")
            await agent.call_mcp("set_plan", features=[{"title": "A dog"}], approve=True)
            answers.append(await agent.step("touch after.md"))

    await puppet.turn(play)
    assert "The creator added “A cat”." in puppet.config[0].prompt.text
    assert [each.title for each in await read_plan(bench.chat.workspace)] == ["A cat", "A dog"]
    assert "not approved" in answers[0]
    assert [each.name for each in bench.folder.glob("*.md")] == ["before.md"]


async def test_an_agent_on_its_own_sign_in_plays_as_the_tester(bench, monkeypatch):
    lay_shop(bench.folder)
    puppet, replies, prompts = Puppet(bench, monkeypatch), played(7), []

    async def answer(host):
        prompts.append(host.config.prompt)
        host.text(json.dumps(replies.pop(0).arguments))

    puppet.driver.run = answer
    choice = ModelChoice("openai", "", "", engine="acp:puppet", signed_in=True)
    assert (await bench.chat.review(model=choice)).status == "completed"
    assert "are number 1." in prompts[1].text
    assert len(prompts[1].pictures) == len(prompts[0].pictures) + 1
    assert bench.of(events.Reviewed)[0].score == 7
