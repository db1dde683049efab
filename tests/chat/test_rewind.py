import asyncio
import json
import os
import threading

import pytest

from studio.base.errors import StudioError
from studio.base.records import events
from tests.support.machine import mark, processes_with, put, studio_process
from tests.support.servers.model_server import Fail, Say
from tests.support.turns import KEY, run, write
from tests.support.waiting import until


def opening(bench):
    return bench.of(events.Checkpointed)[0].id


def said(bench):
    return [event.text for event in bench.chat.history() if isinstance(event, events.UserMessage)]


@pytest.mark.parametrize("last_step", ["Done.", Fail(401)])
async def test_a_turn_is_saved_before_and_after_however_it_ends(bench, last_step):
    await bench.turn(write("a.js"), last_step, text="a moon")
    before, after = bench.chat.checkpoints.history()
    assert (before.label, after.label, after.reason) == ("Before: a moon", "After: a moon", "turn")
    assert before.content != after.content
    assert await bench.chat.changed_by_hand(before.id) == []


async def test_the_chat_goes_back_with_the_files_and_both_come_forward_again(bench):
    await bench.turn(write("a.js", "one"), text="first wish")
    await bench.turn(write("a.js", "two"), text="second wish")
    rewound = await bench.chat.rewind(opening(bench), with_chat=True)
    assert ((bench.folder / "a.js").read_text(), said(bench)) == ("one", ["first wish"])
    assert (await bench.results(write("a.js", "three")))[0].status == "ok"
    assert "second wish" not in json.dumps(bench.server.requests[-1])

    await bench.chat.rewind(rewound.undo, with_chat=True)
    assert ((bench.folder / "a.js").read_text(), said(bench)) == (
        "two",
        ["first wish", "second wish"],
    )


async def test_when_the_chat_stays_the_model_is_told(bench):
    await bench.turn(write("a.js"))
    await bench.chat.rewind(opening(bench))
    await bench.turn("Right.")
    assert "rewound the game" in json.dumps(bench.server.requests[-1])


async def test_what_the_creator_added_between_turns_can_be_kept(bench):
    await bench.turn(write("a.js"))
    first = opening(bench)
    put(bench.folder / "art.png")
    await bench.turn(write("b.js"))
    assert await bench.chat.changed_by_hand(first) == ["art.png"]
    await bench.chat.rewind(first, keep=["art.png"])
    assert os.listdir(bench.folder) == ["art.png"]


async def test_an_unknown_checkpoint_stops_nothing(bench):
    seconds = mark()
    turn = bench.start(write("a.js"), run(f"sleep {seconds}"))
    await until(lambda: processes_with(seconds))
    with pytest.raises(StudioError, match="no checkpoint"):
        await bench.chat.rewind("nope")
    assert bench.chat.busy
    await bench.chat.rewind(opening(bench))
    assert ((await turn).status, processes_with(seconds), os.listdir(bench.folder)) == (
        "canceled",
        [],
        [],
    )


async def test_a_rewind_stops_the_turns_and_runs_of_other_processes(bench, monkeypatch):
    empty = bench.chat.checkpoints.save("empty", "manual")
    in_turn, in_exec = mark(), mark()
    bench.server.steps = [run(f"touch a; sleep {in_turn}")]
    monkeypatch.setenv("STUDIO_API_KEY", KEY)
    flags = ["--base-url", bench.server.url, "--model", "m", "--json"]
    with (
        studio_process("make", bench.folder, "go", *flags) as make,
        studio_process("exec", "-C", bench.folder, "--", "sh", "-c", f"sleep {in_exec}") as other,
    ):
        await until(lambda: processes_with(in_turn) and processes_with(in_exec))
        await bench.chat.rewind(empty.id)
        assert (processes_with(in_turn), processes_with(in_exec)) == ([], [])
        assert os.listdir(bench.folder) == []
        assert json.loads(make.communicate(timeout=20)[0].splitlines()[-1])["status"] == "canceled"
        assert other.wait(20) > 128


async def test_a_killed_turns_files_are_not_offered_as_the_creators(bench, monkeypatch):
    seconds = mark()
    bench.server.steps = [
        write("agents.js"),
        write("both.js"),
        run("touch made"),
        run(f"sleep {seconds}"),
    ]
    monkeypatch.setenv("STUDIO_API_KEY", KEY)
    with studio_process("make", bench.folder, "go", "--base-url", bench.server.url, "--model", "m"):
        await until(lambda: processes_with(seconds))
    await until(lambda: not processes_with(seconds))
    await asyncio.sleep(0.6)  # Until then, a change may be the dying command's.
    put(bench.folder / "art.png")
    put(bench.folder / "both.js")
    await bench.turn("Right.")
    assert await bench.chat.changed_by_hand(bench.chat.checkpoints.history()[0].id) == [
        "art.png",
        "both.js",
    ]


async def test_the_creator_is_told_once_of_what_checkpoints_cannot_hold(bench):
    os.mkfifo(bench.folder / "pipe")
    await bench.turn("Hello.")
    await bench.turn("Hello again.")
    [notice] = [event for event in bench.chat.history() if isinstance(event, events.Notice)]
    assert "leaves them as they are: pipe" in notice.text


async def test_during_a_turn_the_creators_art_is_theirs_and_the_agents_work_is_not(bench):
    thinking = Say("Let me think about it", hold=threading.Event())
    turn = bench.start(write("a.js"), run("echo x > b.js"), thinking)
    await until(lambda: bench.of(events.TextDelta))
    put(bench.folder / "art.png")
    assert await bench.chat.changed_by_hand(opening(bench)) == ["art.png"]
    assert (await turn).status == "canceled"
    await bench.chat.rewind(opening(bench), keep=["art.png"])
    assert os.listdir(bench.folder) == ["art.png"]


async def test_undoing_an_undo_is_a_rewind_again(bench):
    await bench.turn(write("a.js"))
    rewinds = [await bench.chat.rewind(opening(bench), with_chat=True)]
    for _ in range(2):
        rewinds.append(await bench.chat.rewind(rewinds[-1].undo, with_chat=True))
    assert [each.undoes for each in rewinds] == [False, True, False]
    assert (os.listdir(bench.folder), said(bench)) == ([], [])
