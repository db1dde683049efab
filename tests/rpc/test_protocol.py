import json
import os

from studio.rpc.protocol import MAX_BATCH, Params, RpcDispatcher
from tests.rpc.peer import connect


def request(method="models/list", **more):
    return {"jsonrpc": "2.0", "method": method, **more}


async def test_a_long_line_is_refused_before_it_ends_and_the_connection_goes_on():
    async with connect(limit=1000) as peer:
        error = (await peer.exchange(b'{"id": 1, "x": "' + b"x" * 1000))["error"]
        assert (error["code"], error["data"]["code"]) == (-32600, "line_too_long")
        assert "1,000" in error["message"]
        await peer.send(b"x" * 200_000 + b'"}\n')
        assert "result" in await peer.exchange(
            json.dumps(request(id=2)).encode().ljust(1000) + b"\n"
        )


async def test_each_bad_request_gets_its_standard_error(peer):
    for line, id_, code in [
        (b"{not json\n", None, -32700),
        (b'"\xff"\n', None, -32700),
        (b'{"id": NaN}\n', None, -32700),
        (b"[" * 50_000 + b"\n", None, -32700),
        (b'{"jsonrpc": "2.0", "method": "models/list", "id": 1e999}\n', None, -32600),
        (7, None, -32600),
        ([], None, -32600),
        ([request()] * (MAX_BATCH + 1), None, -32600),
        ({"method": "models/list", "id": 1}, 1, -32600),
        (request(5), None, -32600),
        (request(id=True), None, -32600),
        (request(id=[1]), None, -32600),
        (request(id=2, params="x"), 2, -32600),
        (request(id=3, parmas={}), 3, -32600),
        (request("nope", id=4), 4, -32601),
        (request("\ud800" * 10_000, id=5), 5, -32601),
        (request(id=6, params=[1]), 6, -32602),
    ]:
        answer = await peer.exchange(line)
        assert (answer["id"], answer["error"]["code"]) == (id_, code), line
        assert len(answer["error"]["message"]) < 400


async def test_a_bad_parameter_is_named(peer):
    start = {"session": "s", "input": "x"}
    picture = {"media_type": "image/png", "data": "iVBORw0KGgo="}
    for method, params, named in [
        ("sessions/create", {}, "game"),
        ("sessions/create", {"game": ""}, "game"),
        ("sessions/create", {"game": "a\0b"}, "game"),
        ("sessions/create", {"game": "g", "pined": True}, "pined"),
        ("sessions/events", {"session": "s", "after": "0"}, "after"),
        ("sessions/events", {"session": "s", "after": -1}, "after"),
        ("sessions/events", {"session": "s", "after": 10**30}, "after"),
        ("turns/start", start | {"when_busy": "wait"}, "when_busy"),
        ("turns/start", start | {"input": "half \ud83d"}, "input"),
        ("turns/start", start | {"tools": "read_file"}, "tools"),
        ("turns/start", start | {"pictures": [picture | {"data": "?"}]}, "pictures[0].data"),
        ("turns/start", start | {"pictures": [picture | {"url": "x"}]}, "url"),
        ("turns/start", start | {"pictures": [picture | {"data": "AAAA"}]}, "pictures[0]"),
        ("turns/improve", {"session": "s", "rounds": 0}, "rounds"),
        ("models/list", {"local": True, "provider": "ollama"}, "local"),
    ]:
        error = await peer.error(method, **params)
        assert error["code"] == -32602, error
        assert named in error["message"]


async def test_an_id_of_any_allowed_type_comes_back(peer):
    listed = await peer.call("models/list")
    assert listed["models"] == []
    for id_ in (0, -1, 1.5, 10**30, "", "é\u2028\ud800", None):
        answer = await peer.exchange(request(id=id_))
        assert answer == {"jsonrpc": "2.0", "id": id_, "result": listed}


async def test_a_notification_is_carried_out_and_never_answered(peer, game):
    await peer.send(request("nope"))
    await peer.send([request(), request("sessions/create")])
    await peer.send(request("memory/set", params={"game": str(game), "text": "Pink."}))
    answer = await peer.exchange(request("memory/get", id=1, params={"game": str(game)}))
    assert answer["result"] == {"text": "Pink."}


async def test_a_batch_gets_one_answer_for_each_request(peer):
    answers = await peer.exchange([request(id="a"), request(), 1, request("nope", id="b")])
    outcomes = [(each["id"], each.get("error", {}).get("code")) for each in answers]
    assert outcomes == [("a", None), (None, -32600), ("b", -32601)]


async def test_a_refusal_has_our_code_and_a_next_step(peer, home):
    error = await peer.error("sessions/create", game=str(home / "missing"))
    assert error["code"] == -32000
    assert "does not exist" in error["message"]
    assert error["data"] == {"code": "no_folder", "next_step": "Choose the folder of a game."}


async def test_a_fault_of_ours_is_an_internal_error_that_quotes_nothing():
    async def broken(params: Params):
        raise KeyError("canary")

    line = await RpcDispatcher({"m": broken}).answer(json.dumps(request("m", id=1)).encode())
    assert json.loads(line)["error"]["code"] == -32603
    assert b"canary" not in line


async def test_a_name_that_is_not_unicode_does_not_break_an_answer():
    async def name(params: Params):
        return {"folder": os.fsdecode(b"caf\xe9")}

    line = await RpcDispatcher({"m": name}).answer(json.dumps(request("m", id=1)).encode())
    assert json.loads(line)["result"] == {"folder": "caf?"}


async def test_requests_that_are_sent_before_the_end_are_all_answered(peer, game):
    saving = await peer.ask("checkpoints/save", game=str(game))
    await peer.send(b"".join(b"%b\n" % json.dumps(request(id=-n)).encode() for n in range(600)))
    peer.close_input()
    answered = []
    while answer := await peer.read():
        assert "result" in answer
        answered.append(answer["id"])
    assert sorted(answered) == [*range(-599, 1), saving]
