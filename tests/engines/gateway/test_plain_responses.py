import copy
import json

import pytest

from studio.engines.gateway import relay
from studio.engines.gateway.plain_responses import PlainResponses
from tests.engines.gateway.test_gateway import gateway
from tests.support.servers.model_server import ModelServer
from tests.support.turns import KEY, choice_for

LONG = "x" * 70
PICTURE = {"type": "input_image", "image_url": "data:image/png;base64,AA=="}


def said(role, text):
    return {"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}


def function(name):
    return {"type": "function", "name": name, "parameters": {}}


def namespace(name, *members):
    return {"type": "namespace", "name": name, "tools": [*map(function, members)]}


def call(name, **more):
    return {"type": "function_call", "call_id": name, "name": name, "arguments": "{}", **more}


def result(name, output):
    return {"type": "function_call_output", "call_id": name, "output": output}


REQUEST = {
    "instructions": "One.",
    "tools": [function("ask"), namespace("mcp__studio", "playtest", "ask", f"{LONG}a", f"{LONG}b")],
    "input": [
        {
            "type": "additional_tools",
            "role": "developer",
            "tools": [namespace("functions", "wait")],
        },
        *(said("developer", "Two."), said("system", "Three."), said("user", "a game")),
        *(call("playtest", namespace="mcp__studio"), call("ask")),
        result("playtest", [{"type": "input_text", "text": "It runs."}, PICTURE]),
        *(result("ask", "Yes."), said("developer", "New rules."), said("user", "more")),
    ],
}


def simplified():
    plain, request = PlainResponses(), copy.deepcopy(REQUEST)
    plain.simplify(request)
    return plain, request


def test_instructions_are_folded_tools_flattened_and_pictures_follow_the_results():
    _, request = simplified()
    assert request["instructions"] == "One.\n\nTwo.\n\nThree."
    names = [each["name"] for each in request["tools"]]
    assert [*names[:3], names[5]] == ["ask", "mcp__studio__playtest", "mcp__studio__ask", "wait"]
    assert (len(set(names)), max(map(len, names))) == (6, 64)
    _, played, _, report, _, pictures, rules, _ = request["input"]
    assert played == call("playtest") | {"name": "mcp__studio__playtest"}
    assert (report["output"], pictures["content"][1:]) == ("It runs.", [PICTURE])
    assert rules == said("user", "New rules.")


@pytest.mark.parametrize("size", [1, 7, 10_000])
def test_calls_get_their_namespace_back_however_the_stream_is_cut(size):
    plain, request = simplified()
    meant = {
        "mcp__studio__ask": ("mcp__studio", "ask"),
        "mcp__studio.playtest": ("mcp__studio", "playtest"),
        "playtest": ("mcp__studio", "playtest"),
        request["tools"][4]["name"]: ("mcp__studio", f"{LONG}b"),
        "ask": (None, "ask"),
        "unheard_of": (None, "unheard_of"),
    }
    events = [{"item": call(name)} for name in meant]
    events.append({"response": {"output": [call(name) for name in meant]}})
    other = b'data: {"delta": "a \\"function_call\\""}\r\n\r\ndata: {"function_call"\r\n'
    stream = "".join(f"data: {json.dumps(each)}\r\n\r\n" for each in events).encode() + other
    pieces = (stream[at : at + size] for at in range(0, len(stream), size))
    passed = b"".join(plain.feed(each, is_stream=True) for each in pieces) + plain.rest()
    assert passed.endswith(other)
    *single, last = (json.loads(each[5:]) for each in passed.split(b"\r\n\r\n")[: len(events)])
    for items in ([each["item"] for each in single], last["response"]["output"]):
        assert [(each.get("namespace"), each["name"]) for each in items] == [*meant.values()]


def test_a_reply_that_is_not_a_stream_is_restored_too():
    plain, _ = simplified()
    body = json.dumps({"output": [call("mcp__studio__ask")]}, indent=1).encode()
    passed = plain.feed(body, is_stream=False) + plain.rest()
    assert json.loads(passed)["output"][0]["namespace"] == "mcp__studio"


async def test_only_openais_own_server_gets_the_request_as_it_was(monkeypatch):
    with ModelServer(key=KEY) as server:
        for host in ("api.openai.com", "127.0.0.1"):
            monkeypatch.setattr(relay, "_OPENAI", host)
            async with gateway(choice_for(server)) as agent:
                await agent.ask("/responses", REQUEST)
    other, own = server.requests
    assert (other, own) == ({"model": "m"} | simplified()[1], {"model": "m"} | REQUEST)
