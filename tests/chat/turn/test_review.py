import json

from studio.base.records import events
from studio.base.resources import resource
from tests.support.samples.games import put_game
from tests.support.servers.model_server import Call
from tests.support.turns import read, run


def verdict(score, *nits, blockers=()):
    fields = {"score": score, "summary": "So so.", "blockers": list(blockers), "nits": list(nits)}
    return Call("verdict", fields)


async def test_a_fresh_context_judges_pictures_and_report_by_the_rubrics(bench):
    put_game(bench.folder)
    await bench.turn("The builder's own opinion.", text="a purple moon")
    bench.server.steps = ["Nice game!", verdict(5, "Plain boxes.", blockers=["No moon."])]
    assert (await bench.chat.review(model=bench.choice)).status == "completed"
    [review] = bench.of(events.Reviewed)
    assert (review.score, review.blockers, review.nits) == (3, ("No moon.",), ("Plain boxes.",))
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
