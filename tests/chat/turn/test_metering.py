import threading

import pytest

from studio.base.errors import StudioError
from studio.base.records import events
from tests.support.samples.games import put_game
from tests.support.samples.runs import improve
from tests.support.servers.model_server import Call, Fail, Say, Wait
from tests.support.turns import choice_for, write
from tests.support.waiting import until


async def test_the_cap_ends_repairs_and_refuses_the_next_message(bench):
    bench.chat.set_cap(tokens=30)
    ending = await bench.turn(write("index.html", "<script>fly()</script>"), "Done.", "Mended.")
    assert [each.reason for each in bench.of(events.Nudged)] == ["repair"]
    assert (ending.error.code, len(bench.server.requests)) == ("spending_cap", 2)
    with pytest.raises(StudioError, match="cap of 30 tokens"):
        bench.start()
    assert bench.seen == []


async def test_the_cap_counts_reviews_and_ends_improving_with_its_work_saved(bench):
    put_game(bench.folder)
    bench.choice = choice_for(bench.server, input_price=2, output_price=10)
    bench.chat.set_cap(dollars=1)
    verdict = Call("verdict", {"score": 5, "summary": "So so.", "nits": ["Dull."]})
    bench.server.steps = [
        Say(calls=[call], input_tokens=50_000, output_tokens=50_000)
        for call in (verdict, write("half.js"), write("never.js"))
    ]
    ending = await improve(bench, 5, *bench.server.steps, goal="")
    assert (ending.error.code, len(bench.server.requests)) == ("spending_cap", 2)
    assert bench.chat.spending().usage.cost == pytest.approx(1.2)
    assert bench.of(events.RunSummary)[0].unfinished
    assert not (bench.folder / "half.js").exists()


async def test_a_cap_in_dollars_is_not_passed_over_for_want_of_a_price(bench):
    bench.chat.set_cap(dollars=100)
    ending = await bench.turn(write("a.txt"), "Done.")
    assert "price is not known" in ending.error.message
    bench.choice = choice_for(bench.server, input_price=0, output_price=0)
    assert (await bench.turn("Done.")).status == "completed"


@pytest.mark.parametrize(("cached_price", "cost"), [(None, 1.52), (0.05, 1.4)])
async def test_cached_input_is_priced_as_such(bench, cached_price, cost):
    prices = {"input_price": 2, "output_price": 9, "cached_price": cached_price}
    bench.choice = choice_for(bench.server, "anthropic", **prices)
    cache = {"cached_tokens": 800_000, "cache_write_tokens": 120_000}
    await bench.turn(Say("Hi", input_tokens=1_000_000, output_tokens=100_000, **cache))
    assert bench.chat.spending().usage.cost == pytest.approx(cost)


async def test_a_stopped_request_is_counted_at_the_listed_price(bench):
    prices = {"prompt": "0.000002", "completion": "0.00001"}
    bench.server.describe_models(supported_parameters=["tools"], pricing=prices)
    bench.chat.set_cap(dollars=1)
    bench.start(Say("The first words and more", hold=threading.Event()))
    await until(lambda: bench.of(events.TextDelta))
    await bench.chat.stop()
    usage = bench.chat.spending().usage
    assert usage.input_tokens > 1_000
    assert usage.cost == pytest.approx(usage.input_tokens * 2e-6, rel=0.05)
    assert (await bench.turn("Done.")).status == "completed"


async def test_a_failed_request_is_counted_only_if_the_model_worked_on_it(bench):
    bench.choice = choice_for(bench.server, "anthropic")
    await bench.turn(Fail(401))
    assert bench.chat.spending().usage.input_tokens == 0
    error = {"type": "invalid_request_error", "message": "Output blocked."}
    await bench.turn(Say("word " * 60, error=error, input_tokens=700))
    usage = bench.chat.spending().usage
    assert (usage.input_tokens, usage.output_tokens) == (700, 100)


async def test_a_wait_is_shown_also_when_it_holds_up_a_review(bench):
    put_game(bench.folder)
    bench.server.steps = [Wait(0.1), Call("verdict", {"score": 9, "summary": "Good."})]
    await bench.chat.review(model=bench.choice)
    assert [each.seconds for each in bench.of(events.Retried)] == [0.1]
