"""Counts what a chat's model calls use, and holds them to its cap and to a turn's allowance."""

import contextlib
from collections.abc import Callable
from typing import Literal, NamedTuple

from msgspec.structs import replace

from studio.base.errors import StudioError
from studio.base.records.conversation import ModelChoice, Usage
from studio.chat.store.sessions import ChatSession, ChatSessions
from studio.models.interface import Billed, Limits, Model, Progress, Reply, Request, Retrying
from studio.models.sizes import instructions_size, size_of

# Shares of the input price, as Anthropic and OpenAI charge. Some models read their cache for less.
_CACHE_READ = 0.1
_CACHE_WRITE = 1.25


class Spending(NamedTuple):
    usage: Usage
    """The whole chat's, with repairs, reviews, summaries and guardrails. A rewind refunds none."""
    context_used: int
    context_size: int
    """0 until a turn has run."""
    cap_tokens: int | None
    cap_dollars: float | None


class RunLimits(NamedTuple):
    """The totals of the chat at which a run of improving has spent its budget."""

    tokens: int | None = None
    dollars: float | None = None


class AllowanceSpent(Exception):
    """A run has used all that its task allows."""

    def __init__(self, what: Literal["tokens", "money", "time"]) -> None:
        super().__init__(what)
        self.what = what


def check_cap(session: ChatSession, choice: ModelChoice) -> None:
    """Raise `spending_cap` if the chat may make no more requests."""
    _check_reached(session)
    usage = session.usage or Usage()
    is_unpriced = usage.cost is None and _price(usage, choice) is None
    if session.cap_dollars is not None and usage.input_tokens + usage.output_tokens and is_unpriced:
        raise StudioError(
            "This chat has a cap in dollars, and its model’s price is not known.",
            "Enter the price in the model’s settings, or set the cap in tokens instead.",
            code="spending_cap",
        )


def _check_reached(session: ChatSession) -> None:
    usage = session.usage or Usage()
    tokens = usage.input_tokens + usage.output_tokens
    if session.cap_tokens is not None and tokens >= session.cap_tokens:
        cap = f"{session.cap_tokens:,} tokens"
    elif session.cap_dollars is not None and (usage.cost or 0) >= session.cap_dollars:
        cap = f"${session.cap_dollars:,.2f}"
    else:
        return
    message = f"This chat has reached its cap of {cap}."
    raise StudioError(message, "Raise the cap to go on.", code="spending_cap")


class PictureBudget:
    """Counts generated pictures towards a chat's cap, at their own cost and not the model's."""

    def __init__(self, sessions: ChatSessions, chat: str) -> None:
        self._sessions, self._chat = sessions, chat

    def admit(self, *, is_priced: bool) -> None:
        _check_reached(session := self._sessions.get(self._chat))
        if session.cap_dollars is not None and not is_priced:
            raise StudioError(
                "This chat has a cap in dollars, and the price of a picture is not known.",
                "Enter it in Settings, under Pictures, or set the cap in tokens instead.",
                code="spending_cap",
            )

    def charge(self, usage: Usage) -> None:
        _add_usage(self._sessions, self._chat, usage)


def _add_usage(sessions: ChatSessions, chat: str, usage: Usage) -> None:
    sessions.change(chat, usage=(sessions.get(chat).usage or Usage()).plus(usage))


class MeteredModel:
    """A model that counts its use. A begun request is finished, so the last can pass a limit."""

    def __init__(
        self,
        model: Model,
        choice: ModelChoice,
        sessions: ChatSessions,
        chat: str,
        allowance: RunLimits | None,
        on_retry: Callable[[Retrying], object] = lambda _: None,
    ) -> None:
        """`on_retry` is told of every retry in the caller's place, whoever made the request."""
        self._on_retry = on_retry
        self._model, self._choice, self._allowance = model, choice, allowance
        self._sessions, self._chat = sessions, chat
        self._is_unpriced = False
        self._is_builder = True
        self.spent = 0
        self.picture_budget = PictureBudget(sessions, chat)

    def for_another(self, model: Model, choice: ModelChoice) -> "MeteredModel":
        """Meter a second model at its own prices, against the same cap and allowance."""
        sessions, chat = self._sessions, self._chat
        other = MeteredModel(model, choice, sessions, chat, self._allowance, self._on_retry)
        other._is_builder = False
        return other

    async def limits(self) -> Limits:
        limits = await self._model.limits()
        if self._is_builder:
            self._sessions.change(self._chat, context_size=limits.context_tokens)
        return limits

    async def complete(self, request: Request, on_progress: Callable[[Progress], None]) -> Reply:
        self.admit()
        under_way = Usage()

        def follow(progress: Progress) -> None:
            nonlocal under_way
            if isinstance(progress, Billed):
                under_way = Usage() if progress.has_failed else progress.usage
                if progress.has_failed:
                    self._charge_unfinished(progress.usage)
            elif isinstance(progress, Retrying):
                self._on_retry(progress)
            else:
                on_progress(progress)

        try:
            reply = await self._model.complete(request, follow)
        except BaseException:
            self._charge_unfinished(under_way)
            raise
        self.charge(reply.usage if reply.usage.input_tokens else _estimate(request, reply))
        return reply

    def admit(self) -> None:
        session = self._sessions.get(self._chat)
        if self._allowance:
            self._check_allowance(self._allowance, session.usage or Usage())
        if self._is_unpriced and session.usage:  # What an earlier model cost says nothing of this.
            check_cap(session._replace(usage=replace(session.usage, cost=None)), self._choice)
        check_cap(session, self._choice)

    def charge(self, usage: Usage) -> None:
        if usage.cost is None:
            usage = replace(usage, cost=_price(usage, self._choice))
        self._is_unpriced = usage.cost is None
        self.spent += usage.input_tokens + usage.output_tokens
        _add_usage(self._sessions, self._chat, usage)

    def _check_allowance(self, allowance: RunLimits, usage: Usage) -> None:
        if allowance.tokens and usage.input_tokens + usage.output_tokens >= allowance.tokens:
            raise AllowanceSpent("tokens")
        if allowance.dollars and (usage.cost or 0) >= allowance.dollars:
            raise AllowanceSpent("money")
        if allowance.dollars and self._is_unpriced:
            raise StudioError(
                "This run has a budget in money, and its model’s price is not known.",
                "Enter the price in the model’s settings, or set a budget in rounds or time.",
                code="bad_limit",
            )

    def _charge_unfinished(self, usage: Usage) -> None:
        """Count an attempt that was stopped or failed. Why it ended matters more than the count."""
        if usage.input_tokens:
            with contextlib.suppress(StudioError):
                self.charge(usage)

    async def close(self) -> None:
        await self._model.close()


def _estimate(request: Request, reply: Reply) -> Usage:
    """Estimate a request's tokens, for a server that does not count them."""
    sent = instructions_size(request.system, request.tools) + size_of(request.messages)
    return Usage(sent, size_of([reply.message]), cost=reply.usage.cost)


def _price(usage: Usage, choice: ModelChoice) -> float | None:
    """Work a cost out from the prices entered."""
    if choice.input_price is None and choice.output_price is None:
        return None
    asked, answered = choice.input_price or 0, choice.output_price or 0
    cached = asked * _CACHE_READ if choice.cached_price is None else choice.cached_price
    fresh = max(0, usage.input_tokens - usage.cached_tokens - usage.cache_write_tokens)
    uncached = fresh + usage.cache_write_tokens * _CACHE_WRITE
    return (uncached * asked + usage.cached_tokens * cached + usage.output_tokens * answered) / 1e6
