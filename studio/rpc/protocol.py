"""Takes one line from the client to its answer. Knows no method and does no I/O."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, get_type_hints

import msgspec

from studio.base import jsonrpc
from studio.base.errors import StudioError
from studio.base.jsonrpc import (
    INTERNAL_ERROR,
    INVALID_PARAMS,
    INVALID_REQUEST,
    METHOD_NOT_FOUND,
    SERVER_ERROR,
    InvalidRequest,
    RpcError,
    RpcRequest,
)
from studio.base.text import whole_text
from studio.chat.turn.failures import failure_of
from studio.sandbox import SandboxError

MAX_BATCH = 100
_QUOTED = 300  # Characters of an error that quotes the request.

Method = Callable[[Any], Awaitable[object]]
"""A handler. Its one argument is `params`, whose annotation says what a request must hold."""

_log = logging.getLogger(__name__)


class Params(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class RpcDispatcher:
    def __init__(self, methods: Mapping[str, Method]) -> None:
        self._methods = methods

    async def answer(self, line: bytes) -> bytes | None:
        """Run a line's requests and return the answer, or None if it holds only notifications.

        A call that is canceled is answered too.
        """
        try:
            message = jsonrpc.decode_strict(line)
        except RpcError as error:
            return error_line(None, error.code, error.message)
        if not isinstance(message, list):
            return await self._answer(message)
        if not 0 < len(message) <= MAX_BATCH:
            return error_line(None, INVALID_REQUEST, f"A batch holds 1 to {MAX_BATCH} requests.")
        answers = [await self._answer(each) for each in message]
        return b"[%b]" % b",".join(filter(None, answers)) if any(answers) else None

    async def _answer(self, value: object) -> bytes | None:
        try:
            call = jsonrpc.parse_strict(value)
        except InvalidRequest as error:
            return error_line(error.id, error.code, error.message)
        try:
            result = await self._call(call.method, call.params)
            answer = jsonrpc.encode(jsonrpc.response(call.id, result))
        except RpcError as error:
            answer = error_line(call.id, error.code, error.message[:_QUOTED])
        except (StudioError, SandboxError) as error:
            why = failure_of(error)
            answer = error_line(
                call.id, SERVER_ERROR, why.message, code=why.code, next_step=why.next_step
            )
        except asyncio.CancelledError:
            answer = _closing_error(call.id)
        except Exception as error:
            _log.exception("%s failed unexpectedly.", call.method)
            text = f"Something unexpected went wrong in the studio ({type(error).__name__})."
            answer = error_line(call.id, INTERNAL_ERROR, text)
        return answer if isinstance(call, RpcRequest) else None

    async def _call(self, name: str, given: object) -> object:
        if (task := asyncio.current_task()) and task.cancelling():  # The rest of a batch.
            raise asyncio.CancelledError
        method = self._methods.get(name)
        if method is None:
            raise RpcError(METHOD_NOT_FOUND, f"There is no method {name!r}.")
        if not isinstance(given, dict):
            raise RpcError(INVALID_PARAMS, "`params` must be an object: they go by name.")
        try:
            for field, value in given.items():
                _check_text(field, value)
            params = msgspec.convert(given, get_type_hints(method)["params"])
        except (ValueError, RecursionError, msgspec.ValidationError) as error:
            raise RpcError(INVALID_PARAMS, f"{error}.") from None
        return await method(params)


def error_line(id_: object, number: int, message: str, **data: str) -> bytes:
    return jsonrpc.encode(jsonrpc.error_response(id_, number, whole_text(message), data or None))


def _closing_error(id_: object) -> bytes:
    return error_line(
        id_,
        SERVER_ERROR,
        "The connection ended before this call did.",
        code="closing",
        next_step="Keep stdin open until the answer has come.",
    )


def _check_text(field: str, value: object) -> None:
    try:
        msgspec.json.encode({field: value})
    except UnicodeEncodeError:
        raise ValueError(f"Text holds half a surrogate pair - at `$.{field}`") from None
