"""Holds a model to a number of tokens."""

from collections.abc import Callable

from studio.engines.transcript import tokens_in
from studio.models.interface import Limits, Model, Progress, Reply, Request


class AllowanceSpent(Exception):
    pass


class MeteredModel:
    """A request that has begun is finished, so the last one can pass the allowance."""

    def __init__(self, model: Model, allowance: int | None) -> None:
        self._model, self._allowance = model, allowance
        self.spent = 0

    async def limits(self) -> Limits:
        return await self._model.limits()

    async def complete(self, request: Request, on_progress: Callable[[Progress], None]) -> Reply:
        if self._allowance is not None and self.spent >= self._allowance:
            raise AllowanceSpent
        reply = await self._model.complete(request, on_progress)
        counted = reply.usage.input_tokens + reply.usage.output_tokens
        texts = (request.system, reply.message.text, *(each.text for each in request.messages))
        self.spent += counted or sum(map(tokens_in, texts))  # Not every server counts.
        return reply

    async def close(self) -> None:
        await self._model.close()
