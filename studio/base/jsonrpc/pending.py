"""Matches responses to the requests that wait for them."""

import asyncio
import contextlib
import itertools
from collections.abc import Iterator

from studio.base.jsonrpc.messages import RpcResponse


class PendingRequests:
    """The unanswered requests of one connection. Ids count up from 1, and are never reused."""

    def __init__(self) -> None:
        self._ids = itertools.count(1)
        self._waiting: dict[int, asyncio.Future[RpcResponse]] = {}

    @contextlib.contextmanager
    def open(self) -> Iterator[tuple[int, asyncio.Future[RpcResponse]]]:
        """Yield a new id and the future of its response. Leaving the block gives up on it."""
        id_ = next(self._ids)
        self._waiting[id_] = asyncio.get_running_loop().create_future()
        try:
            yield id_, self._waiting[id_]
        finally:
            del self._waiting[id_]

    def resolve(self, response: RpcResponse) -> None:
        """Hand a response to its request. One that is late, repeated or unknown is dropped."""
        # Not `isinstance`, and not a bare look-up: to Python, true and 1.0 both equal 1.
        future = self._waiting.get(response.id) if type(response.id) is int else None
        if future and not future.done():
            future.set_result(response)

    def fail_all(self, error: BaseException) -> None:
        for future in self._waiting.values():
            if not future.done():
                future.set_exception(error)
