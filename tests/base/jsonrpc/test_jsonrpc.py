import json

import pytest

from studio.base import jsonrpc
from studio.base.jsonrpc import (
    InvalidRequest,
    PendingRequests,
    RpcError,
    RpcNotification,
    RpcRequest,
    RpcResponse,
)


@pytest.mark.parametrize("encode", [jsonrpc.encode, jsonrpc.encode_ascii])
def test_each_kind_of_message_is_one_line_that_parses_back(encode):
    text, error = "é\n\x85\u2028", {"code": 5, "message": "No."}
    for sent, parsed in [
        (jsonrpc.request("\ud800", "m", {"a": text}), RpcRequest("\ud800", "m", {"a": text})),
        (jsonrpc.notification("m"), RpcNotification("m", {})),
        (jsonrpc.response(10**30, None), RpcResponse(10**30, None, None)),
        (jsonrpc.error_response(0, 5, "No."), RpcResponse(0, None, error)),
    ]:
        [line] = encode(sent).decode().splitlines()
        assert json.loads(line) == sent
        assert jsonrpc.parse(jsonrpc.decode_object(line.encode())) == parsed


@pytest.mark.parametrize("line", [b"Listening", b"[{}]", b'{"a": "\xff"}', b"[" * 50_000], ids=len)
def test_a_line_that_is_no_object_decodes_to_none(line):
    assert jsonrpc.decode_object(line) is None


def test_the_parsers_differ_in_what_they_refuse():
    mistyped, unversioned = {"id": [1], "method": 3}, {"id": 1, "method": "m"}
    assert jsonrpc.parse(mistyped) == RpcRequest([1], "3", {})
    with pytest.raises(InvalidRequest):
        jsonrpc.parse_typed(mistyped)
    assert jsonrpc.parse_typed(unversioned) == RpcRequest(1, "m", {})
    with pytest.raises(InvalidRequest) as refused:
        jsonrpc.parse_strict(unversioned)
    assert (refused.value.id, refused.value.code) == (1, -32600)


def test_an_error_of_any_shape_is_read():
    members = [{"code": 7, "message": "No.", "data": [1]}, "No.", {"code": "x"}]
    errors = [(e.code, e.message, e.data) for e in map(RpcError.from_member, members)]
    assert errors == [(7, "No.", [1]), (0, "No.", None), (0, "", None)]


async def test_a_response_reaches_only_the_request_with_exactly_its_id():
    pending = PendingRequests()
    with pending.open() as (abandoned, _):
        pass
    with pending.open() as (id_, answer), pending.open() as (_, other):
        for stray in (abandoned, float(id_), str(id_), [id_], None, 99):
            pending.resolve(RpcResponse(stray, "stray", None))
        assert not answer.done()
        for result in ("first", "second"):
            pending.resolve(RpcResponse(id_, result, None))
        pending.fail_all(failure := OSError())
        assert (answer.result().result, other.exception()) == ("first", failure)
