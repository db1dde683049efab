import json

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from studio.base.records.conversation import ModelSaid, Thinking, ToolRequest, ToolSaid, UserSaid
from studio.models.errors import ModelError
from studio.models.history import NO_RESULT, PICTURE_LEFT_OUT, in_order, tidy
from tests.models.rig import APIS, PICTURE, PICTURE_AS_SENT, Rig, only
from tests.support.servers.model_server import Call, Fail, Say

GO = UserSaid("Go")


def call(call_id="a", arguments="{}", name="read_file"):
    return ToolRequest(call_id, name, arguments)


def answered(*calls):
    results = [ToolSaid(c.id, c.name, f"result {i}") for i, c in enumerate(calls)]
    return [ModelSaid("", calls), *results]


UNTIDY = {
    "broken arguments": [GO, *answered(call("a", '{"pa'), call("b", "[1]"), call("c", ""))],
    "arguments that only Python reads": [GO, *answered(call("a", '{"n": NaN}'))],
    "missing ids": [GO, *answered(call(""), call(""))],
    "repeated ids": [GO, *answered(call()), *answered(call(), call())],
    "foreign ids": [GO, *answered(call("functions.read:0"), call("x" * 90))],
    "invented names": [GO, *answered(call(name="read file!"), call("b", name=""))],
    "blank texts": [UserSaid(""), ModelSaid(" "), GO, ModelSaid("\n"), UserSaid(" ")],
    "an empty error": [GO, ModelSaid(" ", (call(),)), ToolSaid("a", "read_file", "", True)],
    "neighbours": [GO, GO, ModelSaid("a"), ModelSaid("b"), GO, UserSaid("", (PICTURE,))],
    "a call without a result": [GO, ModelSaid("", (call(),)), GO],
    "a result without a call": [GO, ToolSaid("z", "read_file", "text")],
    "a message before a result": [GO, ModelSaid("", (call(),)), GO, ToolSaid("a", "x", "y")],
    "half an emoji": [UserSaid("\ud83d"), *answered(call("a", '{"a": "\\ud83d"}'))],
}


@pytest.mark.parametrize("history", UNTIDY.values(), ids=UNTIDY)
async def test_an_untidy_history_still_makes_a_valid_request(rig, history):
    assert (await rig.ask(*history)).message.text == "Done."
    assert rig.server.rejected == []


async def test_the_scripted_server_refuses_a_history_that_was_not_tidied(rig, monkeypatch):
    monkeypatch.setattr("studio.models.retrying_model.tidy", lambda messages, **_: messages)
    with pytest.raises(ModelError, match="Invalid request"):
        await rig.ask(*UNTIDY["a call without a result"])


def test_results_stay_with_their_calls_when_ids_are_replaced():
    history = [GO, ModelSaid("", (call("x:"), call("x:"), call("b"))), *answered(call("x:"))[1:]]
    _, said, *results = tidy([*history, ToolSaid("b", "read_file", "last")])
    assert [result.call_id for result in results] == [c.id for c in said.calls]
    assert [result.text for result in results] == ["result 0", NO_RESULT, "last"]


@given(st.lists(st.lists(st.sampled_from(["", "a", "b", "a:0"]), min_size=1, max_size=3)))
def test_a_longer_chat_starts_with_the_same_request_so_that_caches_hold(rounds):
    history = [GO]
    for ids in rounds:
        before = tidy(history)
        history += answered(*map(call, ids))
        assert tidy(history)[: len(before)] == before


def test_interleaved_thinking_keeps_its_place():
    first, second = {"type": "thinking", "n": 1}, {"type": "redacted_thinking"}
    text = {"type": "text", "text": "Hi"}
    thinking = Thinking("", [first, text, second, {"type": "call"}])
    assert in_order(ModelSaid("Hi", (call(),), thinking)) == [first, text, second, call()]
    edited = {"type": "text", "text": "Bye"}
    assert in_order(ModelSaid("Bye", (), thinking)) == [first, second, edited]


async def test_pictures_from_the_creator_and_from_tools_reach_the_model(rig):
    await rig.ask(
        UserSaid("Like this", (PICTURE,)),
        ModelSaid("", (call("a"), call("b"))),
        ToolSaid("a", "playtest", "Seen", pictures=(PICTURE,)),
        ToolSaid("b", "read_file", "Read"),
        UserSaid("And make it blue"),
    )
    assert rig.server.heard().count(PICTURE_AS_SENT) == 2


async def test_a_refused_picture_is_left_out_from_then_on(rig):
    rig.server.steps = [Fail(404, "No endpoints found that support image input"), "Blind."]
    model, look = rig.open(), UserSaid("Look", (PICTURE,))
    assert (await rig.ask(look, model=model)).message.text == "Blind."
    await rig.ask(look, model=model)
    assert [PICTURE_AS_SENT in json.dumps(r) for r in rig.server.requests] == [True, False, False]
    assert PICTURE_LEFT_OUT in json.dumps(rig.sent)
    assert "picture" in rig.retries[0].reason


@only("ollama")
async def test_a_model_known_to_be_blind_is_sent_a_note_instead_of_a_picture(rig):
    rig.server.documents["/api/show/m"] = {"capabilities": ["completion", "tools"]}
    await rig.ask(UserSaid("", (PICTURE,)))
    assert rig.sent["messages"][-1] == {"role": "user", "content": PICTURE_LEFT_OUT}


async def thoughtful_history(rig):
    rig.server.steps = [Say("Reading.", [Call("read_file")], thinking="a private thought")]
    stored = msgspec.json.encode((await rig.ask(GO)).message)
    said = msgspec.json.decode(stored, type=ModelSaid)
    return [GO, said, ToolSaid(said.calls[0].id, "read_file", "text")]


async def test_thinking_goes_back_to_the_model_that_thought_it(rig):
    await rig.ask(*await thoughtful_history(rig))
    assert "a private thought" in json.dumps(rig.sent)
    assert rig.server.rejected == []


async def test_thinking_goes_to_no_other_model_or_provider(rig):
    history = await thoughtful_history(rig)
    for api in APIS:
        other = Rig(api, rig.server)
        await other.ask(*history, model=other.open(model="m2"))
    assert "a private thought" not in rig.server.heard()


@only("anthropic", "responses")
async def test_thinking_that_the_server_no_longer_accepts_is_dropped_and_effort_is_kept(rig):
    history = await thoughtful_history(rig)
    rig.server.steps = [Fail(400, "messages.1.content.0: Invalid `signature` in `thinking` block")]
    await rig.ask(*history, model=rig.open(effort="high"))
    assert "a private thought" not in json.dumps(rig.sent)
    assert '"effort": "high"' in json.dumps(rig.sent)


@only("chat")
async def test_a_server_that_refuses_its_own_reasoning_back_is_not_sent_it(rig):
    history = await thoughtful_history(rig)
    rig.server.steps = [Fail(400, "property 'reasoning_content' is unsupported")]
    await rig.ask(*history)
    assert "reasoning_content" not in json.dumps(rig.sent)


@only("chat")
async def test_a_server_that_insists_on_reasoning_can_take_over_a_chat(rig):
    complaint = "The `reasoning_content` in the thinking mode must be passed back to the API."
    rig.server.steps = [Fail(400, complaint)]
    await rig.ask(GO, *answered(call()))
    assert "reasoning_content" in rig.sent["messages"][2]


@only("chat")
async def test_a_server_with_strict_rules_for_ids_and_roles_can_take_over_a_chat(rig):
    rig.server.steps = [Fail(400, "Tool call id was toolu_1 but must have a length of 9.")]
    await rig.ask(GO, *answered(call("toolu_1")), GO)
    *_, result, bridge, _ = rig.sent["messages"]
    assert (len(result["tool_call_id"]), bridge["role"]) == (9, "assistant")
