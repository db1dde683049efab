"""The plan in a turn: the tool, what the agent is told, approval, and the next steps."""

import asyncio

import pytest

from studio.base.records import events
from studio.base.records.plan import FeatureState
from studio.chat.next_steps import next_steps, split_reply
from studio.workspace.plan import edits
from studio.workspace.plan.status import read_plan
from studio.workspace.plan.store import PlanStore
from tests.support.guarding import make_profile
from tests.support.samples.plans import PAGE, lay_shop, put_plan, set_plan
from tests.support.servers.model_server import Say
from tests.support.turns import run, write


def notes(bench):
    return [each.text for each in bench.of(events.Nudged) if each.reason == "plan"]


async def test_a_turn_proves_a_feature_and_offers_next_steps_without_a_request(bench):
    lay_shop(bench.folder)
    listed = set_plan({"Tea costs twelve": "checks/tea.check.js", "A boss": ""}, status="proven")
    calls = Say(calls=[listed, write("index.html.md", PAGE)])
    ending = await bench.turn(calls, "It sells tea.\n\n→ Add cake\n→ **Add jam**")
    assert [e.status for e in await read_plan(bench.chat.workspace)] == ["proven", "todo"]
    assert ending.next_steps == ("Work on this: A boss", "Add cake", "Add jam")
    assert len(bench.server.requests) == 2
    await bench.chat.rewind(bench.of(events.Checkpointed)[0].id)
    assert await read_plan(bench.chat.workspace) == []


async def test_the_agent_is_told_once_of_the_creators_edits_and_cannot_undo_them(bench):
    boss, _ = put_plan(bench.game, {"A boss": "", "Rain": ""}).features
    PlanStore(bench.game).change(lambda p: edits.strike(edits.add(p, "A cat"), boss.id, True))
    [result] = await bench.results(set_plan({"A boss": "", "Snow": ""}), "Ok?")
    assert "The creator added “A cat”.\nThe creator struck out “A boss”." in notes(bench)[0]
    assert "struck out “A boss”" in str(bench.server.requests[0]["messages"])
    assert all(words in result.text for words in ("they stay: “A cat”", "not build: “A boss”"))
    assert "The agent took this off the plan: “Rain”." in [e.text for e in bench.of(events.Notice)]
    assert [e.title for e in await read_plan(bench.chat.workspace)] == ["Snow", "A cat"]
    await bench.turn("Yes?")
    assert notes(bench) == []
    bench.new_chat()
    await bench.turn("Yes?")
    assert "[todo] A cat" in notes(bench)[0]


async def test_nothing_is_built_until_the_plan_is_approved(bench):
    PlanStore(bench.game).change(lambda plan: edits.ask_first(plan, True))
    answers = [("no", ""), ("once", "With a cat"), ("once", "Build it")]

    def answer(event):
        if isinstance(event, events.ApprovalRequested):
            choice, text = answers.pop(0)
            asyncio.get_running_loop().call_soon(
                bench.chat.approvals.answer, event.id, choice, (), text
            )

    bench.chat.subscribe(answer)
    plan = set_plan({"A dog": ""})
    calls = [plan, write("a.md"), plan, run("touch b.md"), plan, write("c.md")]
    results = await bench.results(Say(calls=calls), set_plan({"a dog": "dog"}), "Ok?")
    assert "They say: With a cat" in results[2].text
    assert [each.name for each in bench.folder.iterdir()] == ["c.md"]
    assert len(bench.of(events.ApprovalRequested)) == 3
    answers += [("no", "")] * 2
    for _ in range(2):  # A later turn must ask again.
        await bench.turn(set_plan({"A dog": "", "A cat": ""}), "Ok?")
    assert (answers, "not to be built: “A cat”" in bench.server.heard()) == ([], True)


async def test_a_chat_without_memory_neither_reads_nor_writes_the_plan(bench):
    put_plan(bench.game, {"A secret boss": ""})
    make_profile("memory = false", "forgetful")
    bench.chat.use_profile("forgetful")
    [result] = await bench.results(set_plan({"A dog": ""}), "Ok?")
    assert (result.status, "secret boss" in bench.server.heard()) == ("error", False)


@pytest.mark.parametrize(
    ("reply", "shown", "ideas"),
    [
        ("Done.\r\n\r\n- → Add rain\r\n-> /clear\r\n", "Done.\r", ["Add rain", "clear"]),
        ("Keys:\n→ walks right\nHave fun.", None, []),
        ("→ Only this", None, []),
        ("Steps:\n→ a\n→ b\n→ c\n→ d", None, []),
    ],
)
def test_only_a_few_last_lines_are_ideas(reply, shown, ideas):
    assert split_reply(reply) == (shown or reply, ideas)


def test_a_broken_feature_comes_first_and_an_answer_alone_offers_nothing():
    plan = [FeatureState("", status, None, status) for status in ("proven", "todo", "broken")]
    assert next_steps(["Ok."], plan, changed=False) == ("Fix this: broken", "Work on this: todo")
    assert next_steps(["It is blue."], [], changed=False) == ()
    assert len(next_steps(["Ok."], [], changed=True)) == 2
