"""JSON-RPC with an agent, in both directions.

Invariants: messages take effect in the order sent; each request of the agent's gets one answer;
and if the connection or a handler fails, whoever waits on the peer gets that error.
"""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, Self, TypeVar

import msgspec

from studio.base import jsonrpc
from studio.base.errors import StudioError
from studio.base.jsonrpc import (
    INVALID_PARAMS,
    PendingRequests,
    RpcError,
    RpcNotification,
    RpcRequest,
    RpcResponse,
)
from studio.engines.external.failures import SEND_AGAIN
from studio.engines.external.json_lines import JsonLines
from studio.sandbox.host.cancellation import uninterrupted

_MAX_TASKS = 256  # An agent asks about a few steps at once. Each open request holds its arguments.

_T = TypeVar("_T")


class AgentPeer:
    def __init__(
        self,
        wire: JsonLines,
        on_request: Callable[[str, Any], Awaitable[object]],
        on_notification: Callable[[str, Any], Awaitable[None]],
        *,
        versioned: bool,
    ) -> None:
        """Take two handlers, each of a method and its params. "jsonrpc" is sent if `versioned`.

        `on_request` runs in a task of its own, and returns the result or raises RpcError. Nothing
        is read while `on_notification` runs, so it must `spawn` whatever waits on the agent. A
        msgspec.ValidationError makes the answer "invalid params", or skips the notification.
        """
        self._wire, self._on_request, self._on_notification = wire, on_request, on_notification
        self._versioned = versioned
        self._pending = PendingRequests()
        self._tasks: set[asyncio.Task[None]] = set()
        self._failure: asyncio.Future[BaseException] = asyncio.get_running_loop().create_future()

    async def __aenter__(self) -> Self:
        self.spawn(self._read())
        return self

    async def __aexit__(self, *_: object) -> None:
        for task in self._tasks:
            task.cancel()
        if self._tasks:
            await uninterrupted(asyncio.wait(self._tasks))

    async def request(self, method: str, params: object) -> Any:
        """Send a request and return its result, or raise RpcError.

        The caller goes on before any later message is handled.
        """
        if self._failure.done():
            raise self._failure.result()
        with self._pending.open() as (id_, answer):
            self._send(jsonrpc.request(id_, method, params))
            response = await answer
        if response.error is not None:
            raise RpcError.from_member(response.error)
        return response.result

    def notify(self, method: str, params: object = None) -> None:
        self._send(jsonrpc.notification(method, params))

    async def until(self, future: asyncio.Future[_T]) -> _T:
        """Wait for what a handler will settle, unless the peer fails first."""
        either: list[asyncio.Future[Any]] = [future, self._failure]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        if not future.done():
            raise self._failure.result()
        return future.result()

    def spawn(self, work: Coroutine[Any, Any, None]) -> None:
        """Run a task for no longer than the peer lives. Its failure is the peer's."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._on_task_done)

    def _on_task_done(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()) and not self._failure.done():
            self._failure.set_result(error)
            self._pending.fail_all(error)

    async def _read(self) -> None:
        while True:
            match jsonrpc.parse(await self._wire.receive()):
                case RpcResponse() as response:
                    self._pending.resolve(response)
                case RpcNotification(method=method, params=params):
                    with contextlib.suppress(msgspec.ValidationError):
                        await self._on_notification(method, params)
                case RpcRequest() as request if len(self._tasks) <= _MAX_TASKS:
                    self.spawn(self._answer(request))
                case _:
                    text = f"{self._wire.title} asked over {_MAX_TASKS} things at once"
                    raise StudioError(
                        f"{text}, and was stopped.", SEND_AGAIN, code="agent_misbehaved"
                    )

    async def _answer(self, request: RpcRequest) -> None:
        try:
            result = await self._on_request(request.method, request.params)
            self._send(jsonrpc.response(request.id, result))
        except RpcError as error:
            self._send(jsonrpc.error_response(request.id, error.code, error.message))
        except msgspec.ValidationError as error:
            self._send(jsonrpc.error_response(request.id, INVALID_PARAMS, str(error)))

    def _send(self, message: dict[str, object]) -> None:
        if not self._versioned:
            del message["jsonrpc"]
        self._wire.send(message)
