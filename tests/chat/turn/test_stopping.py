"""Stop in the phases that test_chat.py and test_supplies.py leave out."""

import asyncio
import threading

import pytest

from studio.base.records import events
from studio.base.records.conversation import File
from studio.chat.activity import Activity
from tests.hooks.scripts import add
from tests.support.machine import mark, processes_with
from tests.support.servers.model_server import Call, Fail, Say
from tests.support.turns import write
from tests.support.waiting import until


def kinds(bench):
    return [type(each) for each in bench.chat.history(turns=1)]


@pytest.mark.parametrize(
    ("step", "is_there"),
    [
        (
            Fail(429, headers={"Retry-After": "20"}),
            lambda update: isinstance(update, events.Retried),
        ),
        (Call("ask", {"question": "Red?"}), lambda n: isinstance(n, events.ApprovalRequested)),
        ("Done.", lambda update: update == Activity("Saving a checkpoint…")),
        ("Done.", lambda update: update == Activity("Playing the game…")),
    ],
    ids=["waiting to retry", "a question", "the closing checkpoint", "the play-test"],
)
async def test_stop_keeps_and_saves_finished_work(bench, step, is_there):
    stops = []

    def watch(update):
        if bench.of(events.ToolResult) and is_there(update):
            stops.append(asyncio.create_task(bench.chat.stop()))

    bench.chat.subscribe(watch)
    assert (await bench.turn(write("index.html", "kept"), step)).status == "canceled"
    await asyncio.gather(*stops)
    assert (bench.folder / "index.html").read_text() == "kept"
    saves = [(each.moment, each.changed) for each in bench.of(events.Checkpointed)]
    assert saves == [("before", False), ("after", True)]
    assert (kinds(bench)[-1], bench.chat.approvals.open_cards()) == (events.TurnFinished, {})
    assert kinds(bench).count(events.ToolCall) == kinds(bench).count(events.ToolResult)


@pytest.mark.parametrize(
    ("kind", "status"),
    [("turn-start", "canceled"), ("tool-end", "canceled"), ("turn-end", "completed")],
)
async def test_stop_ends_a_slow_hook(bench, kind, status):
    seconds = mark()
    add(kind, "slow.sh", f"sleep {seconds}\n", timeout=600)
    turn = bench.start(write("kept.txt"))
    await until(lambda: processes_with(seconds))
    await asyncio.wait_for(bench.chat.stop(), 30)
    assert ((await turn).status, processes_with(seconds)) == (status, [])
    assert (bench.folder / "kept.txt").exists() == (kind != "turn-start")


async def test_the_closing_hooks_of_a_stopped_turn_run_without_holding_stop_up(bench):
    add("turn-end", "last.sh", "until [ -e go ]; do sleep 0.05; done; cat > told\n", timeout=60)
    bench.start(Say("The first words", hold=threading.Event()))
    await until(bench.server.holding.is_set)
    await bench.chat.stop()
    (bench.folder / "go").touch()
    await bench.chat.close()
    assert '"canceled"' in (bench.folder / "told").read_text()


async def test_a_stop_before_the_files_are_in_the_game_says_so_and_keeps_them(bench):
    bench.chat.submit("", [], [File("map.txt", b"###")], model=bench.choice)
    await bench.chat.stop()
    assert "attachments/map.txt" in bench.of(events.Notice)[0].text
    assert bench.chat.files_of(bench.of(events.UserMessage)[0]) == [File("map.txt", b"###")]
