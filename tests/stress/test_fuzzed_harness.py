"""The host's end of the harness's RPC, on spoilt lines that are cut at random."""

import asyncio
import io
import json
import random
from types import SimpleNamespace

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from studio.base.errors import StudioError
from studio.base.records import events
from studio.engines.builtin import engine, harness_rpc
from studio.harness.loop import Outcome
from tests.stress.mangling import fuzzing, mangled, split
from tests.support.servers.model_server import Say
from tests.support.turns import write

pytestmark = pytest.mark.timeout(900)


def line(**fields):
    return json.dumps({"jsonrpc": "2.0", "id": 1} | fields).encode() + b"\n"


SOUND = (
    line(method="model.complete", params={}),
    *(line(method="tool.call", params={"index": index}) for index in (0, 1)),
    line(method="turn.listen", params={}),
    line(method="model.nudge", params={"text": "Go on."}),
    line(result="done"),
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["index", "text", ""]), inner)
    ),
    max_leaves=4,
)
LINES = mangled(SOUND) | st.builds(
    lambda sound, name, value: line(**json.loads(sound) | {name: value}),
    *(st.sampled_from(SOUND), st.sampled_from(["id", "method", "params", "result"]), VALUES),
)


async def hear(pieces):
    """Feed the host; return the outcome or error code, the requests let in, and the answers."""
    stdout, stderr = (asyncio.StreamReader(harness_rpc.MAX_LINE_BYTES) for _ in range(2))
    asked, answered = [], io.BytesIO()

    async def speak():
        for piece in pieces:
            stdout.feed_data(piece)
            await asyncio.sleep(0)
        stdout.feed_eof()
        stderr.feed_eof()
        return SimpleNamespace(exit_code=0, signal=None)

    async def answer(question):
        asked.append(question)
        return {}

    speaking = asyncio.create_task(speak())
    wait = lambda: asyncio.shield(speaking)  # noqa: E731
    child = SimpleNamespace(stdin=answered, stdout=stdout, stderr=stderr, wait=wait)
    try:
        ending = await harness_rpc.converse(child, {}, answer)
    except StudioError as error:
        ending = error.code
    await speaking
    return ending, asked, answered.getvalue()


def test_spoilt_lines_end_in_an_outcome_or_a_sentence_however_they_are_cut(full):
    endings = set()

    @fuzzing(full, 100, 5000)
    @given(st.lists(LINES, max_size=4).map(b"".join), st.data())
    def check(said, data):
        ending, asked, answered = heard = runner.run(hear(data.draw(split(said))))
        assert heard == runner.run(hear([said]))
        assert ending == "harness_failed" or msgspec.convert(ending, Outcome)
        assert len([json.loads(each) for each in answered.splitlines()]) == len(asked) + 1
        for question in asked:
            assert getattr(question, "index", 0) >= 0
            assert 0 < len(getattr(question, "text", "none").encode().decode()) <= 2000
        endings.add(ending)

    with asyncio.Runner() as runner:
        check()
    assert {"done", "harness_failed"} <= endings


async def test_sound_lines_in_any_order_run_no_call_twice_and_leave_a_valid_chat(
    bench, monkeypatch, full
):
    chance = random.Random(None if full else 1)
    for _ in range(60 if full else 2):
        said = [*SOUND[: chance.randrange(4)], *chance.choices(SOUND, k=6)]
        script = 'for each; do read -r _; printf %s "$each"; done'
        stand_in = ["sh", "-c", script, "sh", *(each.decode() for each in said)]
        monkeypatch.setattr(engine, "python_command", lambda *_, command=stand_in: command)
        ending = await bench.turn(Say(calls=[write("a.txt"), write("b.txt")]))
        assert ending.status == "completed" or ending.error.code == "harness_failed", said
        asked = [call.id for each in bench.of(events.AssistantMessage) for call in each.calls]
        assert [each.id for each in bench.of(events.ToolResult)] == asked, said
