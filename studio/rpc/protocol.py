"""JSON-RPC 2.0: from one line to its answer. Knows no method and does no I/O."""

import asyncio
import json
import logging
import math
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, NoReturn, get_type_hints

import msgspec

from studio.base.errors import StudioError
from studio.base.text import whole_text
from studio.chat.turn.failures import failure_of
from studio.sandbox import SandboxError

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
NO_METHOD = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603
REFUSED = -32000

MAX_BATCH = 100
_QUOTED = 300  # Characters of an error that quotes the request.

Method = Callable[[Any], Awaitable[object]]
"""Its one argument is `params`, whose annotation says what a request must hold."""

_log = logging.getLogger(__name__)


class Params(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class BadRequest(Exception):
    def __init__(self, code: int, message: str) -> None:
        super().__init__(message[:_QUOTED])
        self.code = code


class RpcDispatcher:
    def __init__(self, methods: Mapping[str, Method]) -> None:
        self._methods = methods

    async def answer(self, line: bytes) -> bytes | None:
        """None if the line holds only notifications. A call that is canceled is answered too."""
        try:
            # Not msgspec: it refuses half a surrogate pair, and the request's id would be lost.
            message = json.loads(line.decode(), parse_constant=_refuse_constant)
        except (ValueError, RecursionError) as error:
            return failure(None, PARSE_ERROR, f"The line is not JSON in UTF-8: {error}.")
        if not isinstance(message, list):
            return await self._answer(message)
        if not 0 < len(message) <= MAX_BATCH:
            return failure(None, INVALID_REQUEST, f"A batch holds 1 to {MAX_BATCH} requests.")
        answers = [await self._answer(each) for each in message]
        return b"[%b]" % b",".join(filter(None, answers)) if any(answers) else None

    async def _answer(self, request: object) -> bytes | None:
        if not isinstance(request, dict):
            return failure(None, INVALID_REQUEST, "A request must be an object.")
        id_ = request.get("id")
        if not _is_id(id_):
            return failure(None, INVALID_REQUEST, "`id` must be a string, a number or null.")
        if flaw := _flaw_of(request):
            return failure(id_, INVALID_REQUEST, flaw)
        try:
            result = await self._call(request["method"], request.get("params") or {})
            answer = encoded({"jsonrpc": "2.0", "id": _echo(id_), "result": result})
        except BadRequest as error:
            answer = failure(id_, error.code, str(error))
        except (StudioError, SandboxError) as error:
            why = failure_of(error)
            answer = failure(id_, REFUSED, why.message, code=why.code, next_step=why.next_step)
        except asyncio.CancelledError:
            answer = _closing(id_)
        except Exception as error:
            _log.exception("%s failed unexpectedly.", request["method"])
            words = f"Something unexpected went wrong in the studio ({type(error).__name__})."
            answer = failure(id_, INTERNAL_ERROR, words)
        return answer if "id" in request else None

    async def _call(self, name: str, given: object) -> object:
        if (task := asyncio.current_task()) and task.cancelling():  # The rest of a batch.
            raise asyncio.CancelledError
        method = self._methods.get(name)
        if method is None:
            raise BadRequest(NO_METHOD, f"There is no method {name!r}.")
        if not isinstance(given, dict):
            raise BadRequest(INVALID_PARAMS, "`params` must be an object: they go by name.")
        try:
            for field, value in given.items():
                _check_text(field, value)
            params = msgspec.convert(given, get_type_hints(method)["params"])
        except (ValueError, RecursionError, msgspec.ValidationError) as error:
            raise BadRequest(INVALID_PARAMS, f"{error}.") from None
        return await method(params)


def notification(method: str, params: object) -> bytes:
    return encoded({"jsonrpc": "2.0", "method": method, "params": params})


def failure(id_: object, number: int, message: str, **data: str) -> bytes:
    error = {"code": number, "message": whole_text(message)} | ({"data": data} if data else {})
    return encoded({"jsonrpc": "2.0", "id": _echo(id_), "error": error})


def encoded(message: dict[str, object]) -> bytes:
    try:
        line = msgspec.json.encode(message)
    except UnicodeEncodeError:  # A file's name need not be Unicode.
        parts = {k: v if k == "id" else _repaired(v) for k, v in message.items()}
        line = msgspec.json.encode(parts)
    # Some clients' line readers end a line at these too.
    for character in "\x85\u2028\u2029":
        line = line.replace(character.encode(), b"\\u%04x" % ord(character))
    return line


def _repaired(value: object) -> msgspec.Raw:
    return msgspec.Raw(whole_text(json.dumps(msgspec.to_builtins(value), ensure_ascii=False)))


def _echo(id_: object) -> msgspec.Raw:
    return msgspec.Raw(json.dumps(id_))


def _closing(id_: object) -> bytes:
    return failure(
        id_,
        REFUSED,
        "The connection ended before this call did.",
        code="closing",
        next_step="Keep stdin open until the answer has come.",
    )


def _is_id(value: object) -> bool:
    if isinstance(value, float):
        return math.isfinite(value)
    return value is None or type(value) in (str, int)


def _flaw_of(request: dict[str, object]) -> str | None:
    if request.get("jsonrpc") != "2.0":
        return '`jsonrpc` must be "2.0".'
    if not isinstance(request.get("method"), str):
        return "`method` must be a string."
    if not isinstance(request.get("params"), dict | list | None):
        return "`params` must be an object."
    if unknown := request.keys() - {"jsonrpc", "id", "method", "params"}:
        return f"A request has no member {min(unknown)[:80]!r}."
    return None


def _check_text(field: str, value: object) -> None:
    try:
        msgspec.json.encode({field: value})
    except UnicodeEncodeError:
        raise ValueError(f"Text holds half a surrogate pair - at `$.{field}`") from None


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a number")
