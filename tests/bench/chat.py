"""Opening a long chat, the time from Send to the model request, and the delay of Stop.

    .venv/bin/python -m tests.bench.chat

Exits 1 if an aim is missed.
"""

import asyncio
import os
import subprocess
import sys
import tempfile
import threading
import time
from functools import partial
from pathlib import Path

from studio.base.records import events
from studio.base.records.conversation import ToolRequest, Usage
from studio.core import Studio
from tests.bench.measuring import Table, medians, timed
from tests.support.machine import mark, processes_with
from tests.support.samples.games import GAME, put_game
from tests.support.servers.model_server import Say
from tests.support.turns import open_bench, run, write
from tests.support.waiting import until

ROUNDS = 30
STOPS = 5
TURNS_SHOWN = 21  # What the window reads when it opens a chat.
WARM_TURNS = 20
CODE = "const label = `Score: ${score}`; draw(label, 10, 20);\n" * 10


def fill(bench, turns):
    """Store turns of 25 events each: a message, five steps and a streamed reply."""
    store, chat = bench.studio.store, bench.chat.id
    store.database.query("BEGIN")
    for turn in range(turns):
        log = [events.TurnStarted(bench.choice), events.UserMessage(f"Add level {turn}.")]
        for step in range(5):
            call = ToolRequest(f"call_{turn}_{step}", "read_file", '{"path": "game.js"}')
            log += [
                events.AssistantMessage("", (call,), "tool_calls", Usage(900, 30)),
                events.ToolCall(call.id, call.name, call.arguments),
                events.ToolResult(call.id, call.name, "ok", CODE),
            ]
        log += [events.TextDelta("It is there. ")] * 6
        log += [events.AssistantMessage("It is there. " * 6), events.TurnFinished("completed")]
        for event in log:
            store.append(chat, str(turn), event)
    store.database.query("COMMIT")


async def opening(table, root):
    """Time opening a long and a short chat, each from its own database in a new Studio."""

    async def open_chat(home):
        os.environ["STUDIO_HOME"] = str(home / "studio")
        began = time.perf_counter()
        async with Studio(services=()) as studio:
            chat = studio.chats.latest(studio.open_game(home / "game"))
            assert len(chat.history(TURNS_SHOWN)) > 300
            assert (chat.spending().context_used, chat.queue.waiting()) == (930, [])
            return time.perf_counter() - began

    for name, count in (("long", 100_000), ("short", 1_000)):
        os.environ["STUDIO_HOME"] = str(root / name / "studio")
        async with open_bench(root / name / "game") as bench:
            fill(bench, count // 25)
            assert bench.studio.store.last_seq(bench.chat.id) == count
    took = await medians(ROUNDS, **{n: partial(open_chat, root / n) for n in ("long", "short")})
    work = "Open a chat of 100,000 events"
    table.row(work, took["long"], "1,000 events", took["short"], at_most=2)


async def sending(table, bench):
    arrived = []
    bench.server.intercept = lambda _: arrived.append(time.perf_counter())

    async def send():
        arrived.clear()
        began = time.perf_counter()
        assert (await bench.turn("Done.")).status == "completed"
        return arrived[0] - began

    fill(bench, WARM_TURNS)
    python = partial(subprocess.run, [sys.executable, "-c", "import asyncio"], check=True)
    took = await medians(ROUNDS, ours=send, python=timed(python))
    table.row(
        "Send to the model request", took["ours"], "`import asyncio`", took["python"], at_most=2
    )


async def stopping(table, bench):
    """Time the slowest Stop of each phase, until the turn's last event is stored."""
    seconds = mark()
    phases = {
        "a reply": (
            lambda: [Say("The first words and more", hold=threading.Event())],
            lambda: bench.of(events.TextDelta),
        ),
        "a command": (
            lambda: [run(f"trap '' TERM; sleep {seconds}")],
            lambda: processes_with(seconds),
        ),
        "a play-test": (
            lambda: [write("game.js", f"{GAME}// {time.time()}")],
            lambda: any(each.moment == "after" for each in bench.of(events.Checkpointed)),
        ),
    }
    for phase, (steps, has_begun) in phases.items():
        delays = []
        for number in range(STOPS):
            turn = bench.start(*steps())
            await until(has_begun)
            await asyncio.sleep(number * 0.3)
            delays.append(await timed(bench.chat.stop)())
            assert (await turn).status == "canceled"
        table.row(f"Stop during {phase}", max(delays), "a second", 1, at_most=1)


async def main():
    table = Table()
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        await opening(table, root)
        os.environ["STUDIO_HOME"] = str(root / "studio")
        put_game(root / "game")
        async with open_bench(root / "game") as bench:
            await sending(table, bench)
            await stopping(table, bench)
    return table.all_met


if __name__ == "__main__":
    sys.exit(0 if asyncio.run(main()) else 1)
