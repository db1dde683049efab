"""A model behind a server: limits, retries and time-outs, the same for every API.

Each call has a thread, an event loop and a connection of its own, which end with it. The caller's
loop only receives progress and the outcome.
"""

import asyncio
import contextlib
import logging
import random
import time
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

from studio.base.records.conversation import ModelChoice, Picture, Thinking, Usage
from studio.base.wall_clock import sleep_until
from studio.models.addresses import host_of, is_nearby
from studio.models.dialect import Dialect, Json, ModelCall, ModelFacts, ReplyDraft
from studio.models.errors import ModelError
from studio.models.estimates import longest_reply, usage_so_far
from studio.models.explanations import explain
from studio.models.failures import ModelFailure, diagnose
from studio.models.history import encodable, leave_out, tidy, without_outdated_thinking
from studio.models.interface import Billed, Limits, ModelInfo, Progress, Reply, Request, Retrying
from studio.models.quirks import Workarounds, recall, remember
from studio.models.thinking_tags import ThinkingFilter
from studio.models.threads import on_own_loop, post
from studio.models.transport import ModelEndpoint, importing

T = TypeVar("T")
log = logging.getLogger(__name__)

LOOKUP_SECONDS = 20
LOAD_SECONDS = 5 * 60  # As long as Ollama itself waits for a model to load.
MAX_REPLY_TOKENS = 32_000  # Kept free for thinking and a large file, up to a quarter of a context.
LEAST_AFFORDED_TOKENS = 1_000  # A shorter reply holds no file, so the credit is as good as gone.
_MOST_CHANGES = 12  # To one request, in answer to complaints.
_BILLED_CHARACTERS = 200  # How much of a reply may arrive between two reports of its cost.
_RATE_LIMIT = "{} asks for a pause, as you have reached its rate limit."
LOW_CREDIT = "Your credit is running low, so the model’s replies are kept shorter."


@dataclass(frozen=True)
class RetryPolicy:
    """The pauses between retries and the limits on silence, all in seconds."""

    pauses: tuple[float, ...] = (1, 2, 4, 8)
    """The pause before each retry, unless the server names its own."""
    rate_limit_pauses: tuple[float, ...] = (2, 5, 10, 20, 30, 60)
    """The same for a rate limit, which usually counts by the minute."""
    longest_pause: float = 15 * 60
    """The longest wait. A server that asks for more is reported rather than waited for."""
    silence: float = 10 * 60
    """The limit for a hosted model, which may think for minutes without sending anything."""
    nearby_silence: float = 30 * 60
    """The limit for a local server, which is silent while it loads a model.

    Ollama is also silent while a whole tool call is written.
    """

    def silence_of(self, server: ModelEndpoint) -> float:
        return self.nearby_silence if is_nearby(host_of(server.base_url)) else self.silence

    def after(self, failure: ModelFailure, retries: int, server: ModelEndpoint) -> Retrying:
        """Decide on the pause before the next retry. Raise the failure if there is to be none."""
        is_limit, seconds = failure.error.code == "rate_limit", failure.wait
        pauses = (self.rate_limit_pauses if is_limit else self.pauses)[: failure.retries]
        if retries >= len(pauses) or (seconds or 0) > self.longest_pause:
            raise failure.error
        if seconds is None:
            seconds = pauses[retries] * random.uniform(0.8, 1)
        elif is_limit and retries > 1:  # It outlasts its own waits, so other programs share it.
            seconds = max(seconds, pauses[retries])
        reason = _RATE_LIMIT.format(server.name) if is_limit else failure.error.message
        return Retrying(reason, seconds)


class ServedModel:
    def __init__(
        self,
        dialect: type[Dialect],
        server: ModelEndpoint,
        choice: ModelChoice,
        retry_policy: RetryPolicy,
    ) -> None:
        self._dialect = dialect
        self._server = server
        self._choice = choice
        self._retry_policy = retry_policy
        self._origin = f"{choice.provider} {server.base_url} {choice.model}"
        self._facts: ModelFacts | None = None
        self._quirks_key = f"{self._origin} {choice.effort}"
        self._workarounds = recall(self._quirks_key)
        self._affordable_tokens: int | None = None
        self._calls: set[asyncio.Task[Any]] = set()

    async def limits(self) -> Limits:
        """Return the limits, or the defaults if the server does not answer; `complete` says why."""
        return self._limits(self._facts or await self._call(self._fetch_facts))

    async def complete(self, request: Request, on_progress: Callable[[Progress], None]) -> Reply:
        loop = asyncio.get_running_loop()
        waiting: deque[Progress] = deque()  # Keeps the order: qasync runs callbacks from timers.
        is_wanted = True

        def deliver() -> None:
            while waiting and is_wanted:
                on_progress(waiting.popleft())

        def report(progress: Progress) -> None:
            waiting.append(progress)
            post(loop, deliver)

        try:
            reply = await self._call(
                lambda connection: self._complete_with_retries(connection, request, report)
            )
        except ModelError:
            deliver()
            raise
        else:
            deliver()
            return reply
        finally:
            is_wanted = False

    async def close(self) -> None:
        """Cancel the calls that are still running."""
        for call in self._calls:
            call.cancel()
        await asyncio.gather(*self._calls, return_exceptions=True)

    async def _call(self, work: Callable[[Dialect], Awaitable[T]]) -> T:
        async def connected() -> T:
            async with _connect(self._dialect, self._server, self._choice.model) as connection:
                return await work(connection)

        call = asyncio.create_task(on_own_loop(connected))
        self._calls.add(call)
        call.add_done_callback(self._calls.discard)
        return await call

    async def _fetch_facts(self, connection: Dialect) -> ModelFacts:
        if self._facts is not None:
            return self._facts
        try:
            async with asyncio.timeout(LOOKUP_SECONDS):
                facts = await connection.facts(self._choice.model)
        except Exception as error:
            code = diagnose(error, self._server, self._choice.model).error.code
            facts = ModelFacts(may_change=code not in ("wrong_address", "bad_reply", "bad_request"))
        self._facts = None if facts.may_change else facts
        return facts

    def _limits(self, facts: ModelFacts) -> Limits:
        context = (
            self._choice.context_tokens
            or facts.usual_context_tokens
            or facts.context_tokens
            or self._dialect.default_context_tokens
        )
        context = min(context, facts.context_tokens or context)
        reply = min(context // 4, facts.reply_tokens or context, MAX_REPLY_TOKENS)
        return Limits(context, reply, _sees_pictures(facts, self._workarounds))

    def _prepare(self, request: Request, facts: ModelFacts, workarounds: Workarounds) -> ModelCall:
        def unwanted(part: Picture | Thinking) -> bool:
            if isinstance(part, Thinking):
                return part.origin != self._origin or workarounds.rules_out(part)
            return not _sees_pictures(facts, workarounds) or workarounds.rules_out(part)

        keep_ids = "strict_history" not in workarounds.quirks
        messages = tidy(leave_out(request.messages, unwanted), keep_ids=keep_ids)
        effort = "default" if "no_effort" in workarounds.quirks else self._choice.effort
        tidied = Request(encodable(request.system).strip(), messages, request.tools)
        prefix = ""
        # A model with a thinking budget binds none, and cannot go on thinking without its last.
        if self._dialect.binds_thinking and facts.thinking != "budget":
            tidied, prefix = without_outdated_thinking(tidied)
        limits, afforded = self._limits(facts), self._affordable_tokens
        most = longest_reply(tidied, facts, limits)
        return ModelCall(
            model=self._choice.model,
            request=tidied,
            effort=effort,
            facts=facts,
            limits=limits,
            quirks=workarounds.quirks,
            max_tokens=min(most, afforded or most),
            is_short_of_credit=afforded is not None,
            prefix=prefix,
        )

    async def _complete_with_retries(
        self, connection: Dialect, request: Request, report: Callable[[Progress], None]
    ) -> Reply:
        """Send a request until it succeeds, changing it or pausing after each failure."""
        workarounds, retries, changes = self._workarounds, 0, 0
        facts = await self._fetch_facts(connection)
        while True:
            if request.tools and facts.uses_tools is False:
                raise explain("no_tools", self._server, self._choice.model)
            attempt = self._prepare(request, facts, workarounds)
            body = connection.body(attempt)
            tags = ThinkingFilter(starts_open="starts_thinking" in workarounds.quirks)
            draft = ReplyDraft(report, tags)
            outcome = await self._attempt(connection, attempt, body, draft)
            if isinstance(outcome, Reply):
                if tags.began_unmarked:
                    workarounds = workarounds.with_quirk("starts_thinking")
                self._keep(workarounds)
                return outcome
            options = self._changes(outcome, attempt, workarounds)
            for candidate, notice in options if changes < _MOST_CHANGES else ():
                if connection.body(self._prepare(request, facts, candidate)) != body:
                    workarounds, changes = candidate, changes + 1
                    if notice or draft.text:
                        report(Retrying(notice, 0))
                    break
            else:
                pause = self._retry_policy.after(outcome, retries, self._server)
                retries += 1
                report(pause)
                await sleep_until(time.time() + pause.seconds)
                facts = await self._fetch_facts(connection)

    def _changes(
        self, failure: ModelFailure, attempt: ModelCall, workarounds: Workarounds
    ) -> Iterator[tuple[Workarounds, str]]:
        """Yield what to try in answer to a failure, each with a notice for the creator or ""."""
        if failure.affordable_tokens >= LEAST_AFFORDED_TOKENS:
            self._affordable_tokens = failure.affordable_tokens
            yield workarounds, "" if attempt.is_short_of_credit else LOW_CREDIT
        yield from workarounds.candidates(failure, attempt.request)

    def _keep(self, workarounds: Workarounds) -> None:
        """Remember the workarounds with which a request has succeeded."""
        if workarounds != self._workarounds:
            self._workarounds = workarounds
            remember(self._quirks_key, workarounds)

    async def _attempt(
        self, connection: Dialect, attempt: ModelCall, body: Json, draft: ReplyDraft
    ) -> Reply | ModelFailure:
        silence = self._retry_policy.silence_of(self._server)
        reported: int | None = None  # How much of the reply was last billed; None until it begins.
        draft.report(Billed(usage_so_far(attempt, draft)))
        try:
            async with (
                asyncio.timeout(silence) as timer,
                contextlib.aclosing(connection.stream(body, draft)) as events,
            ):
                async for _ in events:
                    timer.reschedule(asyncio.get_running_loop().time() + silence)
                    if reported is None or draft.characters - reported >= _BILLED_CHARACTERS:
                        reported = draft.characters
                        draft.report(Billed(usage_so_far(attempt, draft)))
            return draft.finish(self._origin, attempt.prefix)
        except Exception as error:
            log.debug("An attempt failed with %s", type(error).__name__)  # Its text may echo a key.
            # A request that was turned away costs nothing, even if that was said inside a stream.
            was_served = draft.characters or draft.usage.input_tokens or type(error) is TimeoutError
            usage = usage_so_far(attempt, draft) if was_served else Usage()
            draft.report(Billed(usage, has_failed=True))
            return diagnose(error, self._server, self._choice.model)


def _sees_pictures(facts: ModelFacts, workarounds: Workarounds) -> bool:
    return "blind" not in workarounds.quirks if facts.sees_pictures is None else facts.sees_pictures


async def ask_for_models(dialect: type[Dialect], server: ModelEndpoint) -> list[ModelInfo]:
    async def ask() -> list[ModelInfo]:
        async with _connect(dialect, server, "") as connection, asyncio.timeout(LOOKUP_SECONDS):
            return await connection.models()

    return await on_own_loop(ask)


async def ask_for_context(dialect: type[Dialect], server: ModelEndpoint, model: str) -> int | None:
    async def ask() -> int | None:
        async with _connect(dialect, server, model) as connection, asyncio.timeout(LOAD_SECONDS):
            return await connection.served_context(model)

    try:
        return await on_own_loop(ask)
    except ModelError as error:
        if error.code == "server_down":
            raise
        return None


@contextlib.asynccontextmanager
async def _connect(
    dialect: type[Dialect], server: ModelEndpoint, model: str
) -> AsyncIterator[Dialect]:
    """Open a connection. Whatever fails in the block comes out as a ModelError."""
    try:
        with importing:
            connection = dialect(server)
        async with contextlib.aclosing(connection):
            await asyncio.sleep(0)  # A cancel that came during the import lands before any request.
            yield connection
    except ModelError:
        raise
    except Exception as error:
        log.debug("A call failed with %s", type(error).__name__)
        raise diagnose(error, server, model).error from None
