"""A run of improving: what it keeps, what it sets aside, and why it stops."""

import threading

import pytest

from studio.base.errors import StudioError
from studio.base.records import events
from studio.chat.improve import run as run_module
from studio.chat.improve.budget import improve_task
from tests.support.machine import put
from tests.support.samples.runs import (
    adds,
    check,
    first_round,
    improve,
    lay_shop,
    let_tester_answer,
    prices,
    writes,
)
from tests.support.servers.model_server import Call, Say
from tests.support.turns import choice_for, run, write
from tests.support.waiting import until

HOLDS = "export default async (play) => { await play.press('KeyT'); play.expect(%s, 'so'); }"


@pytest.fixture
def shop(bench):
    lay_shop(bench.folder)
    bench.tested = let_tester_answer(bench.server)
    return bench


def on_sale(bench):
    return (bench.folder / "prices.js").read_text().strip()


@pytest.mark.full
async def test_a_round_that_removes_its_check_is_set_aside_and_the_creators_edit_stays(
    shop, monkeypatch
):
    monkeypatch.setattr(run_module, "CARD_SECONDS", 0.2)
    hold = threading.Event()
    cheat = Say(calls=[writes(prices=prices("bun")), run("rm checks/tea.check.js")])
    turn = improve(shop, 5, cheat, Say("It sells buns instead.", hold=hold), "It must be so.")
    await until(shop.server.holding.is_set, 120)
    put(shop.folder / "mine.txt", "my own notes")
    hold.set()
    assert (await turn).checks.passed == ("tea",)
    assert (on_sale(shop), (shop.folder / "mine.txt").exists()) == (prices("tea"), True)
    assert "You have removed or weakened it" in shop.server.heard()
    assert "Your last round was undone" in shop.server.heard()
    [summary], [aside] = shop.of(events.RunSummary), shop.of(events.RoundSetAside)
    assert (summary.ending, summary.rounds, summary.new) == ("stalled", 2, ())
    assert "The shop sells tea" in summary.unanswered[0]
    await shop.chat.rewind(aside.checkpoint)
    assert on_sale(shop) == prices("bun")


@pytest.mark.full
async def test_a_check_that_was_loosened_earlier_still_holds_a_later_round(shop):
    shop.answer_with("no")
    loose = writes(tea=HOLDS % "(await play.state()).coins < 20")
    dearer = writes(prices=prices(tea=9))
    await improve(shop, 2, loose, "Looser.", dearer, "Dearer.", "It must be so.")
    [summary] = shop.of(events.RunSummary)
    assert (on_sale(shop), [each.round for each in summary.set_aside]) == (prices("tea"), [2])
    assert (summary.changed_checks, summary.unanswered) == (("The shop sells tea",), ())


@pytest.mark.full
async def test_a_message_steers_and_the_creator_can_allow_a_change_to_what_was_proven(shop):
    hold = threading.Event()
    cheaper = writes(prices=prices(tea=2), tea=check("tea", 2))
    turn = improve(shop, 1, Say("Nothing to add.", hold=hold), cheaper, "Cheaper.", "As asked.")
    await until(shop.server.holding.is_set, 120)
    shop.chat.submit("make tea cost two", model=shop.choice, when_busy="steer")
    hold.set()
    [card] = await until(shop.chat.approvals.open_cards, 120)
    shop.chat.approvals.answer(card, "once", text="Keep this round")
    await turn
    assert (on_sale(shop), shop.of(events.RoundSetAside)) == (prices(tea=2), [])
    assert "make tea cost two" in str(shop.tested[-1])


@pytest.mark.parametrize("breaks", [True, pytest.param(False, marks=pytest.mark.full)])
async def test_money_that_runs_out_in_a_round_keeps_only_work_that_breaks_nothing(shop, breaks):
    shop.choice = choice_for(shop.server, input_price=2, output_price=0)
    made = prices("bun") if breaks else prices("tea", "bun")
    costly = Say(calls=[writes(prices=made)], input_tokens=600_000)
    ending = await improve(shop, None, costly, "Never asked for.", dollars=1)
    [summary] = shop.of(events.RunSummary)
    assert (ending.status, ending.checks.passed, summary.ending) == ("completed", ("tea",), "money")
    assert (summary.usage.cost, len(shop.server.requests)) == (pytest.approx(1.2), 1)
    assert (on_sale(shop), len(summary.set_aside)) == (prices("tea") if breaks else made, breaks)
    named = "Changed while a command ran: prices.js."
    assert any(named in each.text for each in shop.of(events.Notice)) == breaks


async def test_time_that_runs_out_cuts_a_step_off_and_leaves_the_chat_valid(bench, monkeypatch):
    left = property(lambda _: 0 if bench.of(events.ToolCall) else 3)
    monkeypatch.setattr("studio.chat.improve.budget.WorkClock.left", left)
    assert (await improve(bench, None, run("sleep 600"), minutes=1)).status == "completed"
    assert bench.of(events.RunSummary)[0].ending == "time"
    assert (await bench.turn("Hello.")).status == "completed"


async def test_a_budget_in_money_stops_when_the_price_proves_unknown(bench):
    ending = await improve(bench, None, write("a.txt"), "Never asked for.", dollars=1)
    assert ("price is not known" in ending.error.message, len(bench.server.requests)) == (True, 1)


async def test_a_card_that_nobody_answers_is_a_no_and_is_listed(bench, monkeypatch):
    monkeypatch.setattr(run_module, "CARD_SECONDS", 0.05)
    bench.chat.use_profile("careful")
    wanted = run("touch made")
    await improve(bench, 1, wanted, "I did without.")
    [asked], [answer] = bench.of(events.ApprovalRequested), bench.of(events.ApprovalAnswered)
    assert (asked.seconds, answer.choice, answer.by) == (0.05, "no", "nobody")
    [summary] = bench.of(events.RunSummary)
    assert (summary.ending, "touch made" in summary.unanswered[0]) == ("rounds", True)
    assert not (bench.folder / "made").exists()
    turn = bench.start(wanted)  # The control: an ordinary turn waits.
    await until(lambda: bench.of(events.ApprovalRequested))
    assert bench.of(events.ApprovalRequested)[0].seconds is None
    await bench.chat.stop()
    assert (await turn).status == "canceled"


async def test_a_plan_that_nobody_approves_is_not_built_in_a_later_round(bench, monkeypatch):
    monkeypatch.setattr(run_module, "CARD_SECONDS", 0.05)
    plan = Call("set_plan", {"features": [{"title": "A maze"}], "approve": True})
    await improve(bench, 2, plan, "I will wait.", write("maze.txt"), "It was refused.")
    [summary] = bench.of(events.RunSummary)
    assert (summary.rounds, len(summary.unanswered), bench.server.steps) == (2, 1, [])
    assert not (bench.folder / "maze.txt").exists()


@pytest.mark.full
async def test_it_stops_when_the_plan_is_done_and_offers_a_round_that_scored_better(shop):
    scores = iter((3, 2))
    answer = shop.server.intercept
    shop.server.intercept = lambda request: (
        answer(request) and Call("verdict", {"score": next(scores), "summary": "A shop."})
    )
    steps = (
        *first_round("tea", "bun", "jam"),
        adds("tea", "bun", "jam"),
        "Jam.",
        "Never asked for.",
    )
    await improve(shop, 9, *steps)
    [summary], (_, worse) = shop.of(events.RunSummary), shop.of(events.Reviewed)
    assert (summary.ending, summary.rounds, shop.server.steps) == ("done", 2, ["Never asked for."])
    await shop.chat.rewind(worse.better_checkpoint)
    assert on_sale(shop) == prices("tea", "bun")


@pytest.mark.parametrize(
    "limits",
    [
        *({"rounds": each} for each in (0, 21, None)),
        *({"rounds": 1, name: 0} for name in ("tokens", "minutes", "dollars")),
        {"rounds": None, "dollars": float("nan")},
    ],
)
def test_improving_needs_a_sensible_limit(limits):
    with pytest.raises(StudioError, match="limit"):
        improve_task(**limits)
