"""Builds outgoing messages, and parses incoming ones.

There are three parsers, as the senders differ. `parse` refuses nothing, so that one odd message
from another maker's program cannot end a turn. `parse_typed` checks the types that a server relies
on. `parse_strict` holds a client to the specification, and tells it what is wrong.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import msgspec

from studio.base.jsonrpc.errors import InvalidRequest

_VERSION = {"jsonrpc": "2.0"}


@dataclass(frozen=True)
class RpcRequest:
    id: Any
    method: str
    params: Any
    """An empty object if the message has none."""


@dataclass(frozen=True)
class RpcNotification:
    id: ClassVar[None] = None
    method: str
    params: Any
    """An empty object if the message has none."""


@dataclass(frozen=True)
class RpcResponse:
    id: Any
    result: Any
    error: Any
    """The member as it was sent, or None. `RpcError.from_member` reads it."""


RpcMessage = RpcRequest | RpcNotification | RpcResponse


class _Types(msgspec.Struct):
    id: int | str | None = None
    method: str | None = None
    params: dict[str, Any] | None = None


def request(id_: object, method: str, params: object) -> dict[str, object]:
    return {**_VERSION, "id": id_, "method": method, "params": params}


def notification(method: str, params: object = None) -> dict[str, object]:
    return {**_VERSION, "method": method} | ({} if params is None else {"params": params})


def response(id_: object, result: object) -> dict[str, object]:
    return {**_VERSION, "id": id_, "result": result}


def error_response(id_: object, code: int, message: str, data: object = None) -> dict[str, object]:
    error = {"code": code, "message": message} | ({} if data is None else {"data": data})
    return {**_VERSION, "id": id_, "error": error}


def parse(members: Mapping[str, Any]) -> RpcMessage:
    """Tell the kind of any object by its `method` and `id`. A null member counts as missing."""
    id_, method, params = members.get("id"), members.get("method"), members.get("params")
    if method is None:
        return RpcResponse(id_, members.get("result"), members.get("error"))
    params = {} if params is None else params
    if id_ is None:
        return RpcNotification(str(method), params)
    return RpcRequest(id_, str(method), params)


def parse_typed(value: Any) -> RpcMessage:
    """Parse one message whose id is an integer or a string, and whose params are an object.

    Raises InvalidRequest.
    """
    try:
        msgspec.convert(value, _Types)
    except (ValueError, RecursionError, msgspec.ValidationError):
        raise InvalidRequest("That is not one JSON-RPC message.") from None
    return parse(value)


def parse_strict(value: object) -> RpcRequest | RpcNotification:
    """Parse a request or a notification as the specification has it. Raises InvalidRequest."""
    if not isinstance(value, dict):
        raise InvalidRequest("A request must be an object.")
    id_ = value.get("id")
    if not _is_id(id_):
        raise InvalidRequest("`id` must be a string, a number or null.")
    if value.get("jsonrpc") != "2.0":
        raise InvalidRequest('`jsonrpc` must be "2.0".', id_)
    if not isinstance(value.get("method"), str):
        raise InvalidRequest("`method` must be a string.", id_)
    if not isinstance(value.get("params"), dict | list | None):
        raise InvalidRequest("`params` must be an object.", id_)
    if unknown := value.keys() - {"jsonrpc", "id", "method", "params"}:
        raise InvalidRequest(f"A request has no member {min(unknown)[:80]!r}.", id_)
    method, params = value["method"], value.get("params") or {}
    return RpcRequest(id_, method, params) if "id" in value else RpcNotification(method, params)


def _is_id(value: object) -> bool:
    if isinstance(value, float):
        return math.isfinite(value)
    return value is None or type(value) in (str, int)
