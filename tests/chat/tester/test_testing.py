"""The tester in a review: what it is given, what it can do, and what comes of it."""

import json

import pytest

from studio.base.config.settings import Settings, save_settings
from studio.base.records import events
from studio.chat.tester import conversation
from studio.workspace.checks.running import check_game
from studio.workspace.plan import edits
from studio.workspace.plan.status import read_plan
from studio.workspace.plan.store import PlanStore
from tests.support.samples.plans import PAGE, lay_shop, played, put_plan
from tests.support.servers.model_server import Call, ModelServer, Say
from tests.support.turns import KEY, choice_for, write

BUY = {"steps": [{"do": "press", "keys": "KeyB"}, {"do": "picture"}]}


async def statuses(bench):
    return [each.status for each in await read_plan(bench.chat.workspace)]


async def test_it_plays_a_frozen_copy_and_its_verdicts_feed_the_plan(bench, home):
    lay_shop(bench.folder)
    plan = put_plan(bench.game, {"Tea costs twelve": "tea", "A big purse": "", "A boss": ""})
    page = bench.folder / "index.html"

    def change_the_game(request):
        page.write_text(PAGE.replace("12", "1"))

    wishes = [
        {"feature": 1, "verdict": "broken", "picture": 1, "note": "No tea comes."},
        {"feature": 2, "verdict": "seen", "picture": 2},
        {"feature": 3, "verdict": "seen", "picture": 3},
    ]
    phone = {"aspect": "phone", "note": "It fits.", "picture": 2}
    on_phone = Call("play", {"device": "phone", "steps": [{"do": "picture"}]})
    bench.server.intercept = change_the_game
    bench.server.steps = [
        Say(calls=[Call("play", BUY), on_phone, Call("run_checks"), write("cheat.js")]),
        Call("verdict", {"score": 9, "summary": "Fine.", "wishes": wishes, "aspects": [phone]}),
    ]
    assert (await bench.chat.review(model=bench.choice)).status == "completed"
    assert bench.server.rejected == []
    results = [m["content"] for m in bench.server.requests[-1]["messages"] if m["role"] == "tool"]
    bought, _, checked, refused = map(str, results)
    assert all(words in bought for words in ("coins 20 → 8", "are number 1.")), bought
    assert ("1 of 1" in checked, "only tools" in refused) == (True, True)
    assert not (bench.folder / "cheat.js").exists()

    [review] = bench.of(events.Reviewed)
    assert [each.verdict for each in review.wishes] == ["broken", "seen", "not_reached"]
    assert (review.score, review.claimed_score, len(review.aspects)) == (5, 9, 1)
    with open(review.wishes[0].picture, "rb") as picture:
        assert picture.read(4) == b"\x89PNG"
    page.write_text(PAGE)
    assert await statuses(bench) == ["broken", "seen", "todo"]
    page.write_text(PAGE + " ")
    assert (await check_game(bench.chat.workspace, (), home / "pictures")).ok
    assert (await statuses(bench))[0] == "unchecked"
    check = bench.folder / "checks/tea.check.js"
    aside = check.rename(home / "tea")
    assert (await statuses(bench))[0] == "todo"
    aside.rename(check)
    PlanStore(bench.game).change(lambda now: edits.tick(now, plan.features[0].id, True))
    assert (await statuses(bench))[0] == "proven"


async def test_another_model_tests_in_text_alone_within_its_bound(bench, monkeypatch):
    lay_shop(bench.folder)
    monkeypatch.setattr(conversation, "MAX_REQUESTS", 2)
    verdict = played(7)[1].arguments
    with ModelServer([f"I buy. {json.dumps(BUY)}", json.dumps(BUY), json.dumps(verdict)]) as other:
        save_settings(Settings(tester=choice_for(other, input_price=1e6, output_price=0)))
        keys = []
        monkeypatch.setattr(
            "studio.models.connect.open_model", _noting_keys(keys, bench.choice.base_url)
        )
        assert (await bench.chat.review(model=bench.choice)).status == "completed"
    [review] = bench.of(events.Reviewed)
    assert (review.score, bench.server.requests, other.rejected) == (7, [], [])
    assert "Your time is up" in json.dumps(other.requests[1])
    assert other.heard().count("are number 2") == 0
    assert keys == [(True, KEY), (False, None)]
    assert bench.chat.spending().usage.cost == review.usage.input_tokens > 0


def _noting_keys(keys, builders_url):
    from studio.models.connect import open_model

    def noting(choice, key):
        keys.append((choice.base_url == builders_url, key))
        return open_model(choice, key)

    return noting


@pytest.mark.full
async def test_a_tester_that_never_stops_is_stopped(bench):
    lay_shop(bench.folder)
    bench.server.steps = [Call("play", BUY)] * 40
    assert (await bench.chat.review(model=bench.choice)).error.code == "bad_review"
    assert len(bench.server.requests) == conversation.MAX_REQUESTS + 1
