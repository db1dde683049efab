import asyncio
import json
import threading

import pytest

from studio.base.records.conversation import Usage, UserSaid
from studio.models.interface import Busy, Request, TextArrived
from tests.models.rig import only
from tests.support.servers.model_server import Call, Raw, Say


def chunks(*deltas, finish="stop"):
    choices = [{"delta": delta} for delta in deltas] + [{"finish_reason": finish}]
    return Raw("".join(f"data: {json.dumps({'choices': [choice]})}\n\n" for choice in choices))


async def test_text_arrives_on_the_callers_thread_while_the_reply_is_still_open(rig):
    hold, pieces = threading.Event(), []
    rig.server.steps = [Say("A dragon 🐉 now guards the bridge.", hold=hold)]

    def on_progress(step):
        pieces.append((step.text, threading.current_thread()))
        hold.set()

    reply = await rig.open().complete(Request("", [UserSaid("Go")], []), on_progress)
    assert reply.message.text == "A dragon 🐉 now guards the bridge."
    assert reply.stop == "end"
    assert "".join(text for text, _ in pieces) == reply.message.text
    assert {thread for _, thread in pieces} == {threading.current_thread()}


async def test_usage_counts_cached_tokens_as_part_of_the_input(rig):
    rig.server.steps = [Say("Hi", input_tokens=900, cached_tokens=700, output_tokens=33)]
    assert (await rig.ask()).usage == Usage(900, 33, 700)


async def test_several_calls_come_back_in_order_and_show_progress(rig):
    calls = [Call("read_file", {"path": "a/long/path/é.js"}), Call("list_files", {})]
    rig.server.steps = [Say("Looking.", calls)]
    reply = await rig.ask()
    assert reply.stop == "tool_calls"
    assert [Call(c.name, json.loads(c.arguments)) for c in reply.message.calls] == calls
    assert Busy("read_file", len(reply.message.calls[0].arguments)) in rig.progress


async def test_the_instructions_and_a_nested_schema_reach_the_server(rig):
    await rig.ask()
    assert "Build games." in rig.server.heard()
    assert "first_line" in rig.server.heard()


async def test_missing_and_repeated_call_ids_are_made_unique(rig):
    rig.server.steps = [Say(calls=[Call("a", id=""), Call("b", id="x"), Call("c", id="x")])]
    ids = {call.id for call in (await rig.ask()).message.calls}
    assert len(ids - {""}) == 3


@only("anthropic", "chat", "responses")
@pytest.mark.parametrize(
    ("arguments", "stop"), [('{"path": "ga', "length"), ("", "length"), ("{'a'}", "tool_calls")]
)
async def test_broken_arguments_come_back_as_they_were_written(rig, arguments, stop):
    rig.server.steps = [Say(calls=[Call("read_file", arguments)], stop=stop)]
    reply = await rig.ask()
    assert (reply.message.calls[0].arguments, reply.stop) == (arguments, stop)


@only("ollama")
async def test_a_call_that_ollama_cannot_parse_is_asked_for_again(rig):
    rig.server.steps = [Call("read_file", '{"path": "ga'), "Better."]
    assert (await rig.ask()).message.text == "Better."


async def test_a_reply_that_reaches_its_limit_says_so(rig):
    rig.server.steps = [Say("And then", stop="length")]
    assert (await rig.ask()).stop == "length"


@only("anthropic", "chat", "responses")
async def test_a_refusal_says_so(rig):
    rig.server.steps = [Say("No.", stop="refusal")]
    assert (await rig.ask()).stop == "refusal"


async def test_thinking_is_progress_and_not_text(rig):
    rig.server.steps = [Say("Yes.", thinking="Let me see.")]
    await rig.ask()
    assert isinstance(rig.progress[0], Busy)
    assert [step for step in rig.progress if isinstance(step, TextArrived)] == [TextArrived("Yes.")]


@only("chat")
async def test_calls_without_an_index_are_kept_apart_and_keep_their_signature(rig):
    seal = {"google": {"thought_signature": "opaque"}}
    first = {"id": "a", "function": {"name": "one", "arguments": {"n": 1}}, "extra_content": seal}
    second = {"id": "b", "function": {"name": "two"}}
    rig.server.steps = [chunks({"tool_calls": [first]}, {"tool_calls": [second]})]
    reply = await rig.ask()
    assert [call.arguments for call in reply.message.calls] == ['{"n": 1}', "{}"]
    assert reply.stop == "tool_calls"
    await rig.ask(UserSaid("Go"), reply.message)
    assert [c.get("extra_content") for c in rig.sent["messages"][2]["tool_calls"]] == [seal, None]


@only("chat")
async def test_openrouters_reasoning_goes_back_in_whole_blocks(rig):
    block = {"type": "reasoning.text", "index": 0}
    pieces = [{"text": "First "}, {"text": "this."}, {"signature": "sig"}]
    deltas = [{"reasoning_details": [block | piece]} for piece in pieces]
    rig.server.steps = [chunks(*deltas, {"content": "Hi"})]
    await rig.ask(UserSaid("Go"), (await rig.ask()).message, UserSaid("More"))
    whole = block | {"text": "First this.", "signature": "sig"}
    assert rig.sent["messages"][2]["reasoning_details"] == [whole]


@pytest.mark.parametrize("how", ["cancel", "close"])
async def test_stopping_a_call_hangs_up_on_the_server(rig, how):
    rig.server.steps = [Say("This reply never ends.", hold=threading.Event())]
    model = rig.open()
    asking = asyncio.create_task(rig.ask(model=model))
    assert await asyncio.to_thread(rig.server.holding.wait, 60)
    if how == "cancel":
        asking.cancel()
    else:
        await model.close()
    with pytest.raises(asyncio.CancelledError):
        await asking
    assert await asyncio.to_thread(rig.server.hung_up.wait, 60)
    assert (await rig.ask(model=model)).message.text == "Done."


async def test_a_long_reply_streams_in_order_on_the_qt_loop(rig, qapp):
    text = " ".join(map(str, range(1000)))
    rig.server.steps = [text]
    await rig.ask()
    assert "".join(step.text for step in rig.progress) == text


@only("chat")
@pytest.mark.parametrize(
    ("figures", "cost"),
    [
        ({"cost": 0.25, "cost_details": {"upstream_inference_cost": 0.25}}, 0.25),
        ({"cost": 0.25, "is_byok": True, "cost_details": {"upstream_inference_cost": 5}}, 5.25),
        ({"cost": 0.25, "is_byok": True}, None),
        ({"cost": 0}, 0),
        *[({"cost": odd}, None) for odd in (None, -1, True, "1", {}, float("nan"), 10**400)],
    ],
)
async def test_the_providers_own_cost_is_kept_unless_it_is_nonsense(rig, figures, cost):
    last = json.dumps({"choices": [], "usage": {"prompt_tokens": 7, **figures}})
    rig.server.steps = [Raw(f"{chunks({'content': 'Hi'}).body}data: {last}\n\n")]
    assert (await rig.ask()).usage == Usage(7, cost=cost)
