import json

import pytest

from studio.base import events
from studio.base.errors import StudioError
from studio.base.resources import resource
from tests.support.games import GAME, put_game
from tests.support.model_server import Call, Say
from tests.support.turns import read, run, write


def verdict(score, *nits, blockers=()):
    fields = {"score": score, "summary": "So so.", "blockers": list(blockers), "nits": list(nits)}
    return Call("verdict", fields)


async def test_a_fresh_context_judges_pictures_and_report_by_the_rubrics(bench):
    put_game(bench.folder)
    await bench.turn("The builder's own opinion.", text="a purple moon")
    bench.server.steps = ["Nice game!", verdict(5, "Plain boxes.", blockers=["No moon."])]
    assert (await bench.chat.review(model=bench.choice)).status == "completed"
    [review] = bench.of(events.Reviewed)
    assert (review.score, review.blockers, review.nits) == (5, ("No moon.",), ("Plain boxes.",))
    asked = json.dumps(bench.server.requests[-1])
    assert all(words in asked for words in ("purple moon", "# Readable", "data:image/png"))
    assert ("own opinion" in asked, "write_file" in asked) == (False, False)
    await bench.turn("On it.", text="mend that")
    assert "Blocker: No moon." in json.dumps(bench.server.requests[-1])

    bench.server.steps = ["Nice!", verdict(11)]
    assert (await bench.chat.review(model=bench.choice)).error.code == "bad_review"


async def test_there_is_nothing_to_review_in_an_empty_game(bench):
    assert (await bench.chat.review(model=bench.choice)).error.code == "no_page"
    assert bench.server.requests == []


async def test_agents_can_read_the_rubrics_and_never_write_them(bench):
    page = resource("rubrics", "playable.md")
    seen, changed = await bench.results(read(str(page)), run(f"test -w {page} -o -w {page.parent}"))
    assert (seen.text.startswith("# Playable"), changed.status) == (True, "error")
    assert str(page.parent) in bench.server.heard()


async def test_improving_goes_round_and_offers_the_better_checkpoint(bench):
    script = put_game(bench.folder)
    bench.server.steps = [
        verdict(5, "Too dark."),
        *(write("game.js", f"{GAME}// brighter"), "Brighter.", verdict(8, "Too quiet.")),
        *(write("game.js", f"{GAME}// louder"), "Louder.", verdict(4, "Too loud.")),
        "Never asked for.",
    ]
    assert (await bench.chat.improve(2, None, model=bench.choice)).status == "completed"
    first, second, third = bench.of(events.Reviewed)
    assert (first.better_checkpoint, second.better_checkpoint) == (None, None)
    assert (bench.server.steps, bench.server.rejected) == (["Never asked for."], [])
    assert "Too quiet." in json.dumps(bench.server.requests[4]["messages"][-2:])
    assert script.read_text().endswith("louder")
    await bench.chat.rewind(third.better_checkpoint)
    assert script.read_text().endswith("brighter")


async def test_improving_stops_at_its_tokens_and_saves_the_work(bench):
    put_game(bench.folder)
    costly = Say(calls=[write("game.js", f"{GAME}// more")], input_tokens=5000)
    bench.server.steps = [verdict(5, "Too dark."), costly, "Never asked for."]
    ending = await bench.chat.improve(9, 1000, model=bench.choice)
    assert (ending.status, ending.playtest_ok, len(bench.server.requests)) == ("completed", True, 2)
    assert "after 5,020 tokens" in bench.of(events.Notice)[0].text
    opening, closing = bench.of(events.Checkpointed)
    assert (closing.changed, bench.of(events.Notice)[1].better_checkpoint) == (True, opening.id)


@pytest.mark.parametrize(("rounds", "tokens"), [(0, None), (21, None), (1, 0)])
async def test_improving_needs_a_sensible_limit(bench, rounds, tokens):
    with pytest.raises(StudioError, match="limit"):
        bench.chat.improve(rounds, tokens, model=bench.choice)
