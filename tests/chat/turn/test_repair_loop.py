import json

import pytest

from studio.base.records import events
from studio.base.records.playtest import GameError, Report
from studio.chat.turn.fault_comparison import compare
from tests.support.machine import put
from tests.support.samples.games import GAME, PAGE, put_game
from tests.support.servers.model_server import Call, Fail, Say
from tests.support.turns import choice_for, run, write


def repairs(bench):
    return [nudge.text for nudge in bench.of(events.Nudged) if nudge.reason == "repair"]


@pytest.mark.explores
async def test_what_a_turn_broke_is_sent_back_and_mended(bench):
    broken = Say(calls=[write("index.html", PAGE), write("game.js", "\ndrawTheMoon();")])
    ending = await bench.turn(broken, "Done.", write("game.js", GAME), "Mended.")
    [repair] = repairs(bench)
    assert "drawTheMoon is not defined (game.js, line 2)" in repair
    assert "drawTheMoon is not defined" in json.dumps(bench.server.requests[2]["messages"][-1])
    assert (ending.status, ending.playtest_ok) == ("completed", True)
    assert [played.report.ok for played in bench.of(events.Playtested)] == [False, True]
    assert isinstance(bench.seen[-1], events.TurnFinished)


async def test_after_three_tries_the_creator_is_told_the_truth(bench):
    ending = await bench.turn(write("index.html", "<script>fly()</script>"), *["Fixed!"] * 9)
    assert len(repairs(bench)) == 3
    assert (ending.status, ending.playtest_ok) == ("completed", False)
    assert "could not mend this: Uncaught ReferenceError: fly" in bench.of(events.Notice)[0].text


async def test_an_older_problem_is_only_reported_and_a_newly_missing_file_is_sent_back(bench):
    script = f"{GAME}new Image().src = 'hero.png'; old();"
    put_game(bench.folder, script)
    (bench.folder / "hero.png").write_bytes(b"")
    ending = await bench.turn(write("game.js", f"// One line further down.\n{script}"))
    [played] = bench.of(events.Playtested)
    assert (repairs(bench), played.new, ending.playtest_ok) == ([], (), False)
    assert "old is not defined" in played.older[0]

    await bench.turn(run("rm hero.png"), "Tidied.", run("touch hero.png"))
    [repair] = repairs(bench)
    assert ("hero.png is missing" in repair, "old is not" in repair) == (True, False)


async def test_a_turn_that_changes_nothing_is_not_play_tested(bench):
    put_game(bench.folder, "broken();")
    ending = await bench.turn(run("cat game.js"), "It calls a function that does not exist.")
    assert (bench.of(events.Playtested), ending.playtest_ok) == ([], None)


async def test_removing_the_page_is_sent_back(bench):
    put_game(bench.folder)
    ending = await bench.turn(run("rm index.html"))
    assert ("no page any more" in repairs(bench)[0], ending.playtest_ok) == (True, False)


async def test_the_agent_scripts_its_own_play_and_gets_the_pictures(bench):
    bench.choice = choice_for(bench.server, "anthropic")
    put_game(bench.folder, f"{GAME}addEventListener('keydown', e => e.code === 'KeyJ' && jump());")
    moves = [{"keys": ["ArrowRight"], "picture": True}, {"keys": ["KeyJ"]}]
    bad, played = await bench.results(
        Call("playtest", {"moves": [{"keys": ["Warp"]}]}), Call("playtest", {"moves": moves})
    )
    assert (bad.status, "Warp" in bad.text) == ("error", True)
    assert "jump is not defined" in played.text
    assert len(played.pictures) >= 2
    assert json.dumps(bench.server.requests[-1]).count('"image/png"') == len(played.pictures)
    assert "$ref" not in json.dumps(bench.server.requests[0]["tools"])


def report(**faults):
    healthy = {"ok": True, "blank": False, "frozen": False, "responds_to_input": True, "fps": 60}
    return Report(
        **healthy | dict.fromkeys(("errors", "missing", "blocked", "screenshots"), ()) | faults
    )


@pytest.mark.parametrize(
    ("before", "now", "new", "older"),
    [
        (None, report(blank=True), 1, 0),
        (report(blank=True), report(blank=True), 0, 1),
        (report(blank=True), report(frozen=True, blank=True), 1, 0),
        (
            report(errors=(GameError("x", "a.js", 1),)),
            report(errors=(GameError("x", "b.js", 1),)),
            1,
            0,
        ),
        (report(blocked=("http://a.test/?1",)), report(blocked=("http://a.test/?2",)), 0, 1),
        (report(), report(responds_to_input=False), 1, 0),
        (report(), report(responds_to_input=None), 0, 0),
        (None, report(responds_to_input=False), 0, 0),
    ],
)
def test_which_faults_count_as_new(before, now, new, older):
    assert tuple(map(len, compare(now, before))) == (new, older)


async def test_what_a_failed_turn_broke_is_sent_back_in_the_next(bench):
    put_game(bench.folder)
    await bench.turn(write("game.js", f"{GAME}halfDone();"), Fail(401))
    await bench.turn("I was finished.", text="carry on")
    assert "halfDone is not defined" in repairs(bench)[0]


async def test_a_game_that_needs_its_packages_is_not_taken_for_broken_before(bench):
    put(bench.folder / "node_modules/e/e.js", "function draw() { document.body.append('Fox') }")
    put(bench.folder / "game.js", "draw()")
    tags = '<script src="node_modules/e/e.js"></script><script src="game.js"></script>'
    put(bench.folder / "index.html", "<body>" + tags)
    await bench.turn(write("game.js", ""))
    assert "The screen is blank." in repairs(bench)[0]
