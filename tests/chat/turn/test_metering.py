import pytest

from studio.base import events
from studio.base.errors import StudioError
from tests.support.games import put_game
from tests.support.model_server import Call, Say
from tests.support.turns import choice_for, write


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
    ending = await bench.chat.improve(5, None, model=bench.choice)
    assert (ending.error.code, len(bench.server.requests)) == ("spending_cap", 2)
    assert bench.chat.spending().usage.cost == pytest.approx(1.2)
    before, after = bench.of(events.Checkpointed)
    assert (after.changed, bench.of(events.Notice)[-1].better_checkpoint) == (True, before.id)


async def test_a_cap_in_dollars_is_not_passed_over_for_want_of_a_price(bench):
    bench.chat.set_cap(dollars=100)
    ending = await bench.turn(write("a.txt"), "Done.")
    assert "price is not known" in ending.error.message
    bench.choice = choice_for(bench.server, input_price=0, output_price=0)
    assert (await bench.turn("Done.")).status == "completed"
