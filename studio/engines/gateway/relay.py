"""Passes one request on to the model's server, and its answer back as it comes.

The relay itself waits out a rate limit. No agent reads every form in which a server names its wait,
and Codex gives up at the first 429. It also times the server's silence. The agents' own limits of
five minutes are lifted, as a local model or a wait may take longer.
"""

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Callable
from typing import NamedTuple

import httpx2
from aiohttp import web

from studio.base.errors import StudioError
from studio.base.records.conversation import ModelChoice, Usage
from studio.base.wall_clock import sleep_until
from studio.engines.gateway.key_redaction import KeyRedactor, without_key
from studio.engines.gateway.plain_responses import PlainResponses
from studio.engines.gateway.request_body import restrict_body, with_reply_limit
from studio.engines.gateway.routes import SENT_BACK, ApiRoute, find_route, headers_for
from studio.engines.gateway.usage_parser import UsageParser
from studio.engines.loopback_server import body_of, refusal
from studio.models.addresses import host_of
from studio.models.failures import StreamCutOff, diagnose
from studio.models.interface import Retrying
from studio.models.retrying_model import LEAST_AFFORDED_TOKENS, LOW_CREDIT, RetryPolicy
from studio.models.transport import ERROR_BYTES, ModelEndpoint, RequestRefused, http_options

MAX_BODY_BYTES = 32 << 20  # Anthropic's own limit.
_AT_ONCE = 8  # Each holds a body in memory, and is admitted before the others are charged.
# The agent can do nothing about these. It can shorten a chat, or leave out a picture.
_FINAL = (
    *("wrong_key", "not_allowed", "no_credit", "unknown_model", "wrong_address", "no_tools"),
    "refused",
)
_RETRY_POLICY = RetryPolicy()
_LIFE_SECONDS = 30.0
_OPENAI = "api.openai.com"


class GatewayCallbacks(NamedTuple):
    """The callbacks of `serve_gateway`, made safe to call from the gateway's thread."""

    admit: Callable[[], Awaitable[None]]
    on_usage: Callable[[Usage], None]
    on_life: Callable[[], None]
    on_retry: Callable[[Retrying], None]
    on_failure: Callable[[StudioError], None]


class _Verdict(NamedTuple):
    error: StudioError
    may_resend: bool = False


class GatewayRelay:
    def __init__(
        self, choice: ModelChoice, server: ModelEndpoint, callbacks: GatewayCallbacks
    ) -> None:
        self._choice, self._server, self._callbacks = choice, server, callbacks
        options = http_options(httpx2, server, {})
        del options["event_hooks"]  # They would replace the agent's headers, and keep errors back.
        options["timeout"].read = options["timeout"].write = _RETRY_POLICY.silence_of(server)
        try:
            self._client = httpx2.AsyncClient(**options)
        except (ValueError, httpx2.InvalidURL):
            raise StudioError(
                "The studio cannot read the address of this computer’s proxy.",
                "Correct it in your network settings, or turn the proxy off.",
                code="server_down",
            ) from None
        self._slots = asyncio.Semaphore(_AT_ONCE)
        self._failures_in_a_row = 0
        self._pause_ends, self._pause_reason = 0.0, ""
        self._affordable_tokens: int | None = None

    async def aclose(self) -> None:
        await self._client.aclose()

    async def answer(self, request: web.BaseRequest) -> web.StreamResponse:
        reporting = asyncio.create_task(self._report_life())
        try:
            return await self._answer(request)
        finally:
            reporting.cancel()

    async def _report_life(self) -> None:
        """Keep an agent that waits for the model from being taken for one that hangs."""
        while True:
            self._callbacks.on_life()
            await asyncio.sleep(_LIFE_SECONDS)

    async def _answer(self, request: web.BaseRequest) -> web.StreamResponse:
        provider = self._choice.provider
        if (found := find_route(provider, request.method, request.raw_path)) is None:
            return refusal(404, "The studio passes on only requests to the model.")
        (route, path), body, plain = found, None, PlainResponses()
        simplifies = route.api == "responses" and host_of(self._server.base_url) != _OPENAI
        async with self._slots:
            if route.api:
                if (body := await body_of(request, MAX_BODY_BYTES)) is None:
                    return refusal(413, f"The request is over {MAX_BODY_BYTES >> 20} MiB.")
                try:
                    body = restrict_body(
                        body, route.api, self._choice.model, plain if simplifies else None
                    )
                except (ValueError, RecursionError):
                    return refusal(400, "The request is not a JSON object.")
            if route.generates:
                try:
                    await self._callbacks.admit()
                except StudioError as error:
                    return refusal(400, str(error))  # A status that no agent tries again.
            headers = headers_for(provider, self._server, request.headers)
            url = self._server.base_url + path
            while True:
                if route.generates:
                    await self._wait_out_pause()
                    if body and route.api and self._affordable_tokens:
                        body = with_reply_limit(body, route.api, self._affordable_tokens)
                upstream = httpx2.Request(request.method, url, headers=headers, content=body)
                if (response := await self._exchange(request, upstream, route, plain)) is not None:
                    return response

    async def _wait_out_pause(self) -> None:
        while (left := self._pause_ends - time.time()) > 0:
            self._callbacks.on_retry(Retrying(self._pause_reason, left))
            await sleep_until(self._pause_ends)

    async def _exchange(
        self,
        request: web.BaseRequest,
        upstream: httpx2.Request,
        route: ApiRoute,
        plain: PlainResponses,
    ) -> web.StreamResponse | None:
        """Send a request once, and return the answer for the agent, or None to send it again."""
        try:
            async with contextlib.aclosing(await self._send(upstream, route)) as reply:
                if reply.is_success and "text/html" not in reply.headers.get("content-type", ""):
                    return await self._stream(request, reply, route, plain)
                return await self._relay_error(reply, route)
        except (httpx2.HTTPError, OSError) as error:
            return refusal(502, str(self._on_failure(error, route).error))

    async def _send(self, upstream: httpx2.Request, route: ApiRoute) -> httpx2.Response:
        try:
            return await self._client.send(upstream, stream=True)
        except (asyncio.CancelledError, httpx2.ReadTimeout, httpx2.WriteTimeout):
            if route.generates and route.api:  # The model is already reading, and that is billed.
                reader = UsageParser(route.api, is_stream=False)
                self._callbacks.on_usage(reader.usage_so_far(upstream.content))
            raise

    async def _relay_error(self, reply: httpx2.Response, route: ApiRoute) -> web.Response | None:
        """Pass on the server's error without the key, or return None to send the request again."""
        body = b""
        if "text/html" not in reply.headers.get("content-type", ""):
            async for chunk in reply.aiter_bytes():
                if len(body := body + chunk) > ERROR_BYTES:
                    break
        text, status = body.decode(errors="replace"), reply.status_code
        error, may_resend = self._on_failure(RequestRefused(status, text, reply.headers), route)
        if may_resend:
            return None
        if status < 400 or not text:
            return refusal(status if status >= 400 else 502, str(error))
        body = without_key(text, self._server.key).encode()
        return web.Response(status=status, body=body, headers=self._headers(reply))

    async def _stream(
        self,
        request: web.BaseRequest,
        reply: httpx2.Response,
        route: ApiRoute,
        plain: PlainResponses,
    ) -> web.StreamResponse:
        """Pass on a reply as it arrives, without the key, and report its usage once."""
        response = web.StreamResponse(status=reply.status_code, headers=self._headers(reply))
        is_stream = "event-stream" in reply.headers.get("content-type", "")
        reader = UsageParser(route.api or "chat", is_stream=is_stream)
        redactor, is_settled = KeyRedactor(self._server.key), not route.generates

        def settle(broke: Exception | None = None, *, hung_up: bool = False) -> None:
            nonlocal is_settled
            if is_settled:
                return
            is_settled = True
            fault = RequestRefused(None, {"error": reader.error}) if reader.error else broke
            is_part = hung_up or (fault and reader.has_begun)
            if usage := reader.usage_so_far(reply.request.content) if is_part else reader.usage():
                self._callbacks.on_usage(usage)
            if fault:
                self._on_failure(fault, route)
            else:
                self._failures_in_a_row = 0

        try:
            await response.prepare(request)
            async for chunk in reply.aiter_bytes():
                reader.feed(chunk)
                if reader.is_complete or reader.error:
                    settle()  # Before the agent hears of the end, and acts on it.
                if passed := redactor.feed(plain.feed(chunk, is_stream=is_stream)):
                    await response.write(passed)
            reader.finish()
            # Some servers of chat completions never say that they are done.
            is_cut = is_stream and route.api != "chat" and not reader.is_complete
            settle(StreamCutOff() if is_cut else None)
            await response.write_eof(redactor.feed(plain.rest()) + redactor.rest())
        except ConnectionError:  # The agent's connection: httpx wraps the server's.
            pass
        except (httpx2.HTTPError, OSError) as error:
            settle(error)
            if request.transport:
                request.transport.close()  # With no last chunk, so it cannot pass for whole.
        finally:
            settle(hung_up=True)
        return response

    def _headers(self, reply: httpx2.Response) -> dict[str, str]:
        given = {name: reply.headers[name] for name in SENT_BACK if name in reply.headers}
        key = self._server.key
        return {name: v for name, v in given.items() if KeyRedactor(key).is_absent_from(v)}

    def _on_failure(self, fault: Exception, route: ApiRoute) -> _Verdict:
        """Diagnose a failure, and end the turn where the built-in agent would give up.

        Until then the request may be sent again: by the relay after a pause, or by the agent.
        """
        failure = diagnose(fault, self._server, self._choice.model)
        error: StudioError = failure.error
        if not route.generates:
            return _Verdict(error)
        if self._shorten_replies(failure.affordable_tokens):
            return _Verdict(error, may_resend=True)
        retries, self._failures_in_a_row = self._failures_in_a_row, 0
        if failure.retries or error.code in ("server_down", "rate_limit"):
            self._failures_in_a_row = retries + 1
            try:
                pause = _RETRY_POLICY.after(failure, retries, self._server)
            except StudioError:
                self._callbacks.on_failure(error)
                return _Verdict(error)
            if error.code == "rate_limit" or failure.wait is not None:
                self._pause_ends = max(self._pause_ends, time.time() + pause.seconds)
                self._pause_reason = pause.reason
                return _Verdict(error, may_resend=True)
        # An agent takes any 429 for a rate limit, even one that a shorter chat alone would mend.
        elif error.code in _FINAL or (isinstance(fault, RequestRefused) and fault.status == 429):
            if error.code == "no_credit":
                error = StudioError(error.message, error.next_step, code="agent_out_of_quota")
            self._callbacks.on_failure(error)
        return _Verdict(error)

    def _shorten_replies(self, tokens: int) -> bool:
        """Keep replies to what the credit pays for, and say whether that is a new, usable limit."""
        earlier = self._affordable_tokens
        if tokens < LEAST_AFFORDED_TOKENS or (earlier and tokens >= earlier):
            return False
        self._affordable_tokens = tokens
        if not earlier:
            self._callbacks.on_retry(Retrying(LOW_CREDIT, 0))
        return True
