"""A run goes on after a limit, a stop and a kill, and repeats nothing."""

import asyncio
import json
import threading
import time

import pytest

from studio.base import wall_clock
from studio.base.errors import StudioError
from studio.base.records import events
from studio.chat.improve.limit_wait import seconds_to_wait
from tests.support.agents import put_on_path, use_agent
from tests.support.machine import put, studio_command, studio_process
from tests.support.samples.runs import (
    GOAL,
    KEYS,
    adds,
    check,
    first_round,
    improve,
    lay_shop,
    let_tester_answer,
    prices,
    writes,
)
from tests.support.servers.model_server import Fail, Say
from tests.support.turns import KEY, run, write
from tests.support.waiting import until

HOURS = 5 * 3600
LIMIT = Fail(429, "Rate limit reached.", {"retry-after": str(HOURS)})


def count(word):
    """Make a step that leaves a mark each time that it runs."""
    return run(f"echo {word} >> steps.txt")


async def sleep_through_the_limit(bench, monkeypatch):
    """Wait for the countdown. Then let five hours pass on the wall clock alone, as in sleep."""
    waits = await until(lambda: [e for e in bench.of(events.Retried) if e.seconds > 3600], 600)
    assert waits[0].seconds == pytest.approx(HOURS, abs=120)
    on_show = {each.name: each.read_text() for each in bench.folder.iterdir() if each.is_file()}
    later = type("Later", (), {"time": staticmethod(lambda: time.time() + HOURS + 60)})
    monkeypatch.setattr(wall_clock, "time", later)
    return on_show


async def kill_when_held(bench, monkeypatch, *words):
    monkeypatch.setenv("STUDIO_API_KEY", KEY)
    model = ("--base-url", bench.choice.base_url, "--model", "m")
    with studio_process(*words, *model) as process:
        reading = asyncio.create_task(asyncio.to_thread(process.communicate))
        await until(lambda: bench.server.holding.is_set() or reading.done(), 1200)
        process.kill()
        _, said = await reading
        assert process.returncode == -9, said


@pytest.mark.full
@pytest.mark.parametrize("rounds", [4, 20])
async def test_a_run_survives_a_kill_a_limit_and_a_round_that_breaks_a_feature(
    bench, monkeypatch, rounds
):
    """Round 2 is killed and round 3 meets the limit, each with tea broken. Round 3 stays broken."""
    lay_shop(bench.folder)
    tested = let_tester_answer(bench.server)
    breaks = writes(prices=prices("bun"))
    bench.server.steps = [
        *first_round(*KEYS),
        *(Say(calls=[count("two"), breaks]), Say("Halfway there.", hold=threading.Event())),
    ]
    limits = ("--rounds", rounds, "--tokens", 5000, "--goal", GOAL)
    await kill_when_held(bench, monkeypatch, "improve", bench.folder, *limits)
    assert (bench.folder / "prices.js").read_text().strip() == prices("bun")
    put(bench.folder / "mine.txt", "my own notes")

    bench.server.steps = [
        *(adds("tea", "bun", "jam"), "Jam."),
        *(Say(calls=[count("three"), breaks]), LIMIT, "Done.", *["I cannot mend it."] * 3),
    ]
    for number in range(4, rounds + 1):  # A new check in every other round is progress enough.
        proves = [write(f"checks/round{number}.check.js", f"{check('jam')}// {number}")]
        bench.server.steps += [Say(calls=[count(number), *proves * (number % 2 == 0)]), "More."]
        bench.server.steps += ["That check is as meant."] * (number % 2 == 0)
    turn = bench.chat.continue_turn(model=bench.choice).done
    [cut] = bench.of(events.RunSummary)
    assert (cut.ending, cut.rounds, cut.new) == ("interrupted", 2, ("The shop sells bun",))
    assert (bench.folder / "prices.js").read_text().strip() == prices("tea", "bun")
    on_show = await sleep_through_the_limit(bench, monkeypatch)
    assert on_show["prices.js"].strip() == prices("tea", "bun", "jam")

    ending = await turn
    summary = bench.of(events.RunSummary)[-1]
    assert (ending.status, ending.checks.failed) == ("completed", ())
    assert (summary.ending, summary.rounds, summary.run) == ("rounds", rounds, cut.run)
    assert (bench.server.steps, bench.server.rejected) == ([], [])
    assert summary.new[:2] == ("The shop sells bun", "The shop sells jam")
    assert summary.unproven == ("The shop sells pie",)
    [aside] = summary.set_aside
    assert (aside.round, aside.why) == (3, "It broke “The shop sells jam”, “The shop sells tea”.")
    assert (bench.folder / "steps.txt").read_text().split() == [
        "two",
        *map(str, range(4, rounds + 1)),
    ]
    assert (bench.folder / "mine.txt").read_text() == "my own notes"
    history = await bench.chat.whole_history()
    started = [each.round for each in history if isinstance(each, events.RoundStarted)]
    assert (started, len(tested)) == ([*range(1, rounds + 1)], rounds - 1)
    assert summary.usage == bench.chat.spending().usage
    assert summary.seconds < HOURS
    with pytest.raises(StudioError, match="Nothing was cut short"):
        bench.chat.continue_turn(model=bench.choice)


@pytest.mark.full
@pytest.mark.parametrize(
    ("engine", "provider"), [("claude", "anthropic"), ("codex", "openai"), ("opencode", "openai")]
)
async def test_another_makers_agent_waits_and_continues(bench, monkeypatch, engine, provider):
    put_on_path(monkeypatch)
    use_agent(bench, engine, provider)
    turn = improve(bench, 1, LIMIT, Say("Halfway there.", hold=threading.Event()))
    await sleep_through_the_limit(bench, monkeypatch)
    await until(bench.server.holding.is_set, 120)
    await bench.chat.stop()
    assert (await turn).status == "canceled"
    bench.server.steps = ["Finished."]
    assert (await bench.chat.continue_turn(model=bench.choice).done).status == "completed"
    last = json.dumps(bench.server.requests[-1])
    assert (GOAL in last, "Round 1 was cut short" in last) == (True, True)
    assert (bench.of(events.RunSummary)[-1].ending, bench.server.rejected) == ("rounds", [])


async def stop_in_a_round(bench, **limits):
    held = Say("Halfway there.", hold=threading.Event())
    turn = improve(bench, 3, Say(calls=[write("half.txt")], input_tokens=900), held, **limits)
    await until(bench.server.holding.is_set, 60)
    await bench.chat.stop()
    assert ((await turn).status, (bench.folder / "half.txt").exists()) == ("canceled", False)


async def test_a_stopped_run_goes_on_with_what_is_left_of_its_budget(bench):
    await stop_in_a_round(bench, tokens=20_000)
    spent = bench.of(events.RunSummary)[0].usage.input_tokens
    bench.server.steps = [Say(calls=[write("more.txt")], input_tokens=20_000 - spent), "Never."]
    await bench.chat.continue_turn(model=bench.choice).done
    assert (bench.of(events.RunSummary)[-1].ending, bench.server.steps) == ("tokens", ["Never."])
    assert (bench.folder / "half.txt").exists()


async def test_continuing_never_undoes_what_another_chat_has_made_since(bench):
    await stop_in_a_round(bench)
    first = bench.chat
    bench.new_chat()
    await bench.turn(write("other.txt"), "Written.")
    await first.continue_turn(model=bench.choice).done
    assert [each.name for each in bench.folder.glob("*.txt")] == ["other.txt"]
    assert "another chat" in bench.of(events.RoundSetAside)[0].why


async def test_a_killed_turn_goes_on_as_narrow_as_it_was(bench, monkeypatch):
    bench.server.steps = [count("once"), Say("Halfway there.", hold=threading.Event())]
    await kill_when_held(bench, monkeypatch, "make", bench.folder, "go", "--tools", "run_command")
    bench.server.steps = ["Finished."]
    continued = await asyncio.to_thread(studio_command, "continue", bench.folder)
    assert (continued.returncode, continued.stdout) == (0, "Finished.\n"), continued.stderr
    assert [each["function"]["name"] for each in bench.server.requests[-1]["tools"]] == [
        "run_command"
    ]
    assert ((bench.folder / "steps.txt").read_text(), bench.server.rejected) == ("once\n", [])


def test_only_a_limit_that_ends_soon_enough_is_waited_for():
    def wait(resets_at, earlier=0):
        return seconds_to_wait(StudioError("A limit.").until(resets_at), earlier)

    assert seconds_to_wait(StudioError("No credit."), 0) is None
    assert (wait(0), wait(0, 1), wait(0, 99), wait(float("nan"))) == (60, 300, None, 60)
    assert wait(time.time() + 6 * 86400) == pytest.approx(6 * 86400, abs=60)
    assert wait(time.time() + 30 * 86400) is None
