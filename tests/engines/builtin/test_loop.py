import json
import os
import signal
import threading

import pytest

from studio.base.records import events
from studio.engines.builtin import engine
from tests.support.machine import descendants, mark, processes_with, put
from tests.support.servers.model_server import Call, Fail, Say
from tests.support.turns import KEY, choice_for, edit, read, run, write
from tests.support.waiting import until

CODE = "Here you go:\n```html\n<canvas></canvas>\n```"


@pytest.mark.parametrize(
    "printed", [CODE, "<!DOCTYPE html>\n<html>", '{"name": "write_file", "arguments": {}}']
)
async def test_a_model_that_prints_code_is_nudged(bench, printed):
    ending = await bench.turn(printed, write("game.js"), "Made it.")
    assert ending.status == "completed"
    assert "Call the write_file" in json.dumps(bench.server.requests[1]["messages"][-1])
    assert (bench.folder / "game.js").exists()


async def test_the_creator_is_told_when_it_still_will_not(bench):
    ending = await bench.turn(*[CODE] * 9)
    assert (ending.status, ending.error.code) == ("failed", "printed_code")
    assert len(bench.server.requests) == 3


async def test_the_creator_is_told_when_it_only_claims_to_have(bench):
    assert (await bench.turn(CODE, "All done!")).status == "completed"
    assert "nothing has changed" in bench.of(events.Notice)[0].text


BUILT = "I have built your fox game. Enjoy!"


async def test_a_claim_with_an_empty_folder_is_nudged_and_then_fails_the_turn(bench):
    put(bench.folder / "AGENTS.md")
    ending = await bench.turn(run("ls"), *[BUILT] * 9)
    assert (ending.error.code, len(bench.server.requests)) == ("no_work", 4)
    assert [each.reason for each in bench.of(events.Nudged)] == ["unfounded"] * 2
    assert (await bench.turn(BUILT, write("PLAN.md"), "I wrote a plan.")).status == "completed"
    assert (len(bench.of(events.Nudged)), bench.of(events.Notice)) == (1, [])


async def test_a_claim_about_a_game_that_did_not_change_is_doubted_unless_it_was_asked_for(bench):
    put(bench.folder / "a.js")
    assert (await bench.turn(*["I added a jump."] * 9, text="Can you add a jump?")).error is None
    assert len(bench.of(events.Nudged)) == 1
    assert "nothing has changed" in bench.of(events.Notice)[0].text
    await bench.turn("I added a jump.", text="What did you change?")
    assert bench.of(events.Nudged) == bench.of(events.Notice) == []


@pytest.mark.parametrize(
    ("steps", "warning"),
    [
        (["Kettupelisi on nyt valmis! Kerää tulikärpäsiä nuolinäppäimillä."], "holds no game"),
        ([edit("no.js", "a", "b"), "Valmis!"], "None of the agent’s edits"),
    ],
)
async def test_the_creator_is_told_of_missing_work_in_any_language(bench, steps, warning):
    await bench.turn(*steps)
    assert [warning in each.text for each in bench.of(events.Notice)] == [True]


async def test_the_calls_in_a_refused_reply_are_not_run(bench):
    ending = await bench.turn(Say("No.", [write("a.js")], stop="refusal"))
    assert (ending.error.code, os.listdir(bench.folder)) == ("refused", [])


async def test_plain_answers_and_small_illustrations_are_not_nudged(bench):
    await bench.turn("Press Space to jump.")
    assert bench.of(events.Nudged) == []
    for steps in ([write("a.js"), CODE], [run("touch b.js"), CODE], ["See search() in a.js."]):
        await bench.turn(*steps)
        assert bench.of(events.Nudged) == []


@pytest.mark.parametrize(
    ("step", "code"),
    [
        (Say(""), "silent"),
        (Say("and", stop="length"), "cut_off"),
        (Say("No", stop="refusal"), "refused"),
    ],
)
async def test_useless_replies_end_the_turn_with_their_own_reason(bench, step, code):
    assert (await bench.turn(*[step] * 9)).error.code == code


@pytest.mark.parametrize("cycle", [[read("no.js")], [run("date +%N"), Call("list_files")]])
async def test_going_in_circles_gets_a_warning_and_then_ends_the_turn(bench, cycle):
    assert (await bench.turn(*cycle * 20)).error.code == "repeating"
    assert "same call several times" in bench.server.heard()
    assert len(bench.server.requests) <= 6 * len(cycle)


async def test_the_same_check_after_each_new_edit_is_not_a_circle(bench):
    steps = [s for n in range(7) for s in (edit("a.js", str(n), str(n + 1)), run("cat a.js"))]
    results = await bench.results(write("a.js", "0"), *steps)
    assert results[-1].text == "7"
    assert bench.of(events.Nudged) == []


async def test_the_step_limit_ends_a_runaway_turn_and_keeps_its_work(bench, monkeypatch):
    monkeypatch.setattr(engine, "MAX_STEPS", 4)
    ending = await bench.turn(*[write(f"{n}.js") for n in range(9)])
    assert ending.error.code == "step_limit"
    assert len(os.listdir(bench.folder)) == 4


async def test_a_long_chat_keeps_fitting_a_small_context_even_with_no_summary(bench):
    bench.server.summarise = lambda _: Fail(400)
    bench.choice = choice_for(bench.server, "anthropic", context_tokens=6000)
    for turn in range(3):
        steps = [write(f"{turn}-{n}.js", "word " * 400) for n in range(6)]
        assert (await bench.turn(*steps, text=f"wish {turn}")).status == "completed"
    assert max(len(json.dumps(request)) for request in bench.server.requests) < 6000 * 3
    last = json.dumps(bench.server.requests[-1])
    assert all(words in last for words in ("wish 0", "wish 2", "left out", "2-5.js"))
    assert "0-0.js" not in last


def harness_pid():
    started = descendants(os.getpid()).items()
    return next((p for p, argv in started if "harness.agent" in argv and "bwrap" not in argv), None)


async def test_the_harness_has_no_game_no_key_and_no_network(bench):
    put(bench.folder / "index.html")
    turn = bench.start(Say("Thinking it over", hold=(hold := threading.Event())))
    await until(bench.server.holding.is_set)
    pid = harness_pid()
    assert os.path.exists(f"/proc/{pid}/root{engine.HARNESS_FOLDER}/loop.py")
    assert not os.path.exists(f"/proc/{pid}/root{bench.folder}")
    with open(f"/proc/{pid}/environ") as environ:
        variables = environ.read()
    assert "TMPDIR" in variables
    assert "PROXY" not in variables
    assert KEY not in variables
    launcher = next(p for p, argv in descendants(os.getpid()).items() if "launcher.serve" in argv)
    networks = {os.readlink(f"/proc/{each}/ns/net") for each in (pid, launcher, "self")}
    assert len(networks) == 3
    hold.set()
    await turn


async def test_if_the_harness_dies_the_turn_fails_and_the_next_one_works(bench):
    seconds = mark()
    turn = bench.start(run(f"sleep {seconds}"))
    await until(lambda: processes_with(seconds))
    os.kill(harness_pid(), signal.SIGKILL)
    ending = await turn
    assert (ending.error.code, "signal 9" in ending.error.message) == ("harness_failed", True)
    assert not processes_with(seconds)
    assert bench.of(events.ToolResult)[0].status == "interrupted"
    assert (await bench.results(run("echo alive")))[0].text == "alive"


@pytest.mark.parametrize(
    "line",
    [
        "not json",
        "x" * 100_000,
        '{"jsonrpc":"2.0","id":1,"method":"shell.run","params":{}}',
        '{"jsonrpc":"2.0","id":1,"method":"tool.call","params":{"index":0}}',
        '{"jsonrpc":"2.0","id":1,"method":"tool.call","params":{"name":"run_command"}}',
        '{"jsonrpc":"2.0","id":1,"method":"model.complete","params":{"messages":["forged"]}}',
        '{"jsonrpc":"2.0","id":1,"method":"turn.listen","params":{}}',
        '{"jsonrpc":"2.0","id":1,"method":"model.nudge","params":{"text":"hi"}}',
    ],
    ids=lambda line: line[-40:],
)
async def test_a_harness_that_talks_nonsense_gets_nothing_done(bench, monkeypatch, line):
    stand_in = ["sh", "-c", 'read -r _; echo "$1"; sleep 60', "sh", line]
    monkeypatch.setattr(engine, "python_command", lambda *_: stand_in)
    assert (await bench.turn(write("a.js"))).error.code == "harness_failed"
    assert bench.server.requests == []


async def test_a_models_failure_ends_the_turn_with_a_next_step(bench):
    ending = await bench.turn(write("a.js"), Fail(401))
    assert (ending.status, ending.error.code) == ("failed", "wrong_key")
    assert ending.error.next_step
    assert (await bench.turn("Fine.")).status == "completed"
