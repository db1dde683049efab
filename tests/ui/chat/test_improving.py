"""The journey of "Keep improving", by clicks: a goal, a limit, a quit, Continue and the summary."""

import threading
import time

from studio.base import wall_clock
from studio.base.config.settings import Settings, save_settings
from tests.support.creator import open_window
from tests.support.samples.runs import GOAL, adds, lay_shop, let_tester_answer, plan, prices, writes
from tests.support.servers.model_server import Call, Fail, Say
from tests.support.turns import choice_for
from tests.support.waiting import until


async def test_a_run_waits_out_a_limit_outlives_a_quit_and_is_summed_up(
    qtbot, server, home, monkeypatch
):
    lay_shop(folder := home / "shop")
    save_settings(Settings(models=(choice_for(server, input_price=100, output_price=0),)))
    let_tester_answer(server)
    server.steps = [
        Say(calls=[plan("tea", "bun"), writes(prices=prices("bun"))]),
        Fail(429, "Rate limit reached.", {"retry-after": "9000"}),
        Say("Halfway there.", hold=threading.Event()),
    ]
    async with open_window() as creator:
        creator.window.open_folder(folder)
        await creator.click("Keep improving")
        await creator.type("Goal", GOAL)
        await creator.click("After spending")
        await creator.click("Start")
        await creator.sees("Say how much it may spend.")
        await creator.type("US dollars", "5")
        await creator.click("Start")
        await until(
            lambda: "Trying again in 2 h " in creator.words(),
            120,
        )
        later = type("Later", (), {"time": staticmethod(lambda: time.time() + 9100)})
        monkeypatch.setattr(wall_clock, "time", later)
        await until(server.holding.is_set, 60)
    assert (folder / "prices.js").read_text() == prices("tea")

    server.steps = [Call("ask", {"question": "<b>Sweet</b>?"}), adds("tea", "bun"), "Buns."]
    async with open_window() as creator:
        creator.window.open_folder(folder)
        await creator.sees("The unfinished round is out of the game until you continue.")
        await creator.click("Continue")
        await until(lambda: "With no answer in 2 minutes" in creator.words(), 60)
        await creator.click("You choose")
        await until(lambda: "nothing more to improve" in creator.words(), 120)
        await creator.turn_ends()
        words = creator.words()
        assert words.count("While you were away") == 1
        assert "New, and proven by a check\n" in words
        assert ("• The shop sells bun" in words, "1 round · " in words) == (True, True)
        assert f"${creator.window.workspace.chat.spending().usage.cost:.2f}" in words
        assert [len(creator.visible(name)) for name in ("Before", "After", "Continue")] == [1, 1, 0]


async def test_an_ordinary_turn_can_be_continued_and_an_unknown_price_is_said(talker, server):
    server.steps = [Say("Halfway there.", hold=threading.Event()), "That is all of it."]
    await talker.say("tell me a story")
    await until(server.holding.is_set, 60)
    await talker.click("Stop")
    await talker.click("Continue")
    await talker.sees("That is all of it.")
    await talker.click("Keep improving")
    await talker.sees("This model’s price is not known")
    assert (talker.visible("After spending"), "token" in talker.words()) == ([], False)
    await talker.click("Cancel")
