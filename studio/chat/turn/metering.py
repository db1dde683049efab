"""Counts what a chat's model calls use, and holds them to its cap and to a turn's allowance."""

from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace

from studio.base.conversation import ModelChoice, Usage
from studio.base.errors import StudioError
from studio.chat.store.sessions import ChatSession, ChatSessions
from studio.engines.transcript import tokens_in
from studio.models.interface import Limits, Model, Progress, Reply, Request


class Spending(NamedTuple):
    usage: Usage
    """The whole chat's, with repairs, reviews, summaries and guardrails. A rewind refunds none."""
    context_used: int
    context_size: int
    """0 until a turn has run."""
    cap_tokens: int | None
    cap_dollars: float | None


class AllowanceSpent(Exception):
    """The turn has used all the tokens that its task allows."""


def check_cap(session: ChatSession, choice: ModelChoice) -> None:
    """Raise `spending_cap` if the chat may make no more requests."""
    usage = session.usage or Usage()
    tokens, advice = usage.input_tokens + usage.output_tokens, "Raise the cap to go on."
    if session.cap_tokens is not None and tokens >= session.cap_tokens:
        message = f"This chat has reached its cap of {session.cap_tokens:,} tokens."
    elif session.cap_dollars is None:
        return
    elif (usage.cost or 0) >= session.cap_dollars:
        message = f"This chat has reached its cap of ${session.cap_dollars:,.2f}."
    elif tokens and usage.cost is None and _price(usage, choice) is None:
        message = "This chat has a cap in dollars, and its model’s price is not known."
        advice = "Enter the price in the model’s settings, or cap tokens instead."
    else:
        return
    raise StudioError(message, advice, code="spending_cap")


class MeteredModel:
    """A model that counts its use. A begun request is finished, so the last can pass a limit."""

    def __init__(
        self,
        model: Model,
        choice: ModelChoice,
        sessions: ChatSessions,
        chat: str,
        allowance: int | None,
    ) -> None:
        self._model, self._choice, self._allowance = model, choice, allowance
        self._sessions, self._chat = sessions, chat
        self._is_unpriced = False
        self.spent = 0

    async def limits(self) -> Limits:
        limits = await self._model.limits()
        self._sessions.change(self._chat, context_size=limits.context_tokens)
        return limits

    async def complete(self, request: Request, on_progress: Callable[[Progress], None]) -> Reply:
        self.admit()
        reply = await self._model.complete(request, on_progress)
        self.charge(reply.usage if reply.usage.input_tokens else _estimate(request, reply))
        return reply

    def admit(self) -> None:
        if self._allowance is not None and self.spent >= self._allowance:
            raise AllowanceSpent
        session = self._sessions.get(self._chat)
        if self._is_unpriced and session.usage:  # What an earlier model cost says nothing of this.
            check_cap(session._replace(usage=replace(session.usage, cost=None)), self._choice)
        check_cap(session, self._choice)

    def charge(self, usage: Usage) -> None:
        if usage.cost is None:
            usage = replace(usage, cost=_price(usage, self._choice))
        self._is_unpriced = usage.cost is None
        self.spent += usage.input_tokens + usage.output_tokens
        total = (self._sessions.get(self._chat).usage or Usage()).plus(usage)
        self._sessions.change(self._chat, usage=total)

    async def close(self) -> None:
        await self._model.close()


def _estimate(request: Request, reply: Reply) -> Usage:
    """Estimate a request's tokens, for a server that does not count them."""
    output = (reply.message.text, *(call.arguments for call in reply.message.calls))
    sent = (request.system, *(each.text for each in request.messages))
    return Usage(sum(map(tokens_in, sent)), sum(map(tokens_in, output)), cost=reply.usage.cost)


def _price(usage: Usage, choice: ModelChoice) -> float | None:
    """Work a cost out from the prices entered, with cached input at the full price."""
    if choice.input_price is None and choice.output_price is None:
        return None
    asked, answered = choice.input_price or 0, choice.output_price or 0
    return (usage.input_tokens * asked + usage.output_tokens * answered) / 1e6
