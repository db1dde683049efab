"""JSON-RPC with an agent, in both directions.

Invariants: messages take effect in the order sent; each request of the agent's gets one answer;
and if the wire or a handler fails, whoever waits on the peer gets that error.
"""

import asyncio
import contextlib
import itertools
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, Self, TypeVar

import msgspec

from studio.base.errors import StudioError
from studio.engines.external.failures import SEND_AGAIN
from studio.engines.external.json_lines import JsonLines
from studio.sandbox.child import uninterrupted

METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
_MAX_TASKS = 256  # An agent asks about a few steps at once. Each open request holds its arguments.

_T = TypeVar("_T")


class PeerError(Exception):
    """An error answer, from the agent or for it."""

    def __init__(self, code: int, message: str, data: object = None) -> None:
        super().__init__(message)
        self.code, self.message, self.data = code, message, data


class AgentPeer:
    def __init__(
        self,
        wire: JsonLines,
        on_request: Callable[[str, Any], Awaitable[object]],
        on_notification: Callable[[str, Any], Awaitable[None]],
        *,
        versioned: bool,
    ) -> None:
        """Both handlers take a method and its params. Only if `versioned` is "jsonrpc" sent.

        `on_request` runs in a task of its own, and gives the result or raises PeerError. Nothing
        is read while `on_notification` runs, so it must `spawn` whatever waits on the agent.
        A msgspec.ValidationError makes the answer "invalid params", or skips the notification.
        """
        self._wire, self._on_request, self._on_notification = wire, on_request, on_notification
        self._stamp = {"jsonrpc": "2.0"} if versioned else {}
        self._numbers = itertools.count(1)
        self._waiting: dict[int, asyncio.Future[Any]] = {}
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
        """The caller goes on before any later message is handled. Raises PeerError."""
        if self._failure.done():
            raise self._failure.result()
        number = next(self._numbers)
        self._waiting[number] = answer = asyncio.get_running_loop().create_future()
        try:
            self._send(id=number, method=method, params=params)
            return await answer
        finally:
            del self._waiting[number]

    def notify(self, method: str, params: object = None) -> None:
        self._send(method=method, **({} if params is None else {"params": params}))

    async def until(self, future: asyncio.Future[_T]) -> _T:
        """Wait for what a handler will settle, unless the peer fails first."""
        either: list[asyncio.Future[Any]] = [future, self._failure]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        if not future.done():
            raise self._failure.result()
        return future.result()

    def spawn(self, work: Coroutine[Any, Any, None]) -> None:
        """Run it for no longer than the peer lives. Its failure is the peer's."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._reap)

    def _reap(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()) and not self._failure.done():
            self._failure.set_result(error)
            for answer in self._waiting.values():
                if not answer.done():
                    answer.set_exception(error)

    async def _read(self) -> None:
        while True:
            message = await self._wire.receive()
            method, number, params = message.get("method"), message.get("id"), message.get("params")
            params = {} if params is None else params
            if method is None:
                self._settle(number, message)
            elif number is None:
                with contextlib.suppress(msgspec.ValidationError):
                    await self._on_notification(str(method), params)
            elif len(self._tasks) > _MAX_TASKS:
                raise StudioError(
                    f"{self._wire.title} asked over {_MAX_TASKS} things at once, and was stopped.",
                    SEND_AGAIN,
                    code="agent_misbehaved",
                )
            else:
                self.spawn(self._answer(number, str(method), params))

    def _settle(self, number: object, message: dict[str, Any]) -> None:
        answer = self._waiting.get(number) if type(number) is int else None
        if answer is None or answer.done():
            return
        if (error := message.get("error")) is None:
            answer.set_result(message.get("result"))
            return
        fields = error if isinstance(error, dict) else {"message": error}
        code = fields["code"] if isinstance(fields.get("code"), int) else 0
        answer.set_exception(PeerError(code, str(fields.get("message", "")), fields.get("data")))

    async def _answer(self, number: object, method: str, params: object) -> None:
        try:
            self._send(id=number, result=await self._on_request(method, params))
        except PeerError as error:
            self._send(id=number, error={"code": error.code, "message": error.message})
        except msgspec.ValidationError as error:
            self._send(id=number, error={"code": INVALID_PARAMS, "message": str(error)})

    def _send(self, **fields: object) -> None:
        self._wire.send({**self._stamp, **fields})
