"""Passes one request on to the model's server, and its answer back as it comes."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from typing import NamedTuple

import httpx2
from aiohttp import web

from studio.base.errors import StudioError
from studio.base.records.conversation import ModelChoice, Usage
from studio.engines.gateway.key_redaction import KeyRedactor, without_key
from studio.engines.gateway.plain_responses import PlainResponses
from studio.engines.gateway.request_body import restrict_body
from studio.engines.gateway.routes import SENT_BACK, ApiRoute, find_route, headers_for
from studio.engines.gateway.usage_parser import UsageParser
from studio.engines.loopback_server import body_of, refusal
from studio.models.addresses import host_of
from studio.models.failures import StreamCutOff, diagnose
from studio.models.retrying_model import RetryPolicy
from studio.models.transport import ERROR_BYTES, ModelEndpoint, RequestRefused, http_options

MAX_BODY_BYTES = 32 << 20  # Anthropic's own limit.
_AT_ONCE = 8  # Each holds a body in memory, and is admitted before the others are charged.
# The agent can do nothing about these. It can shorten a chat, or leave out a picture.
_FINAL = ("wrong_key", "not_allowed", "no_credit", "unknown_model", "wrong_address", "no_tools")
_RETRY_POLICY = RetryPolicy()
_OPENAI = "api.openai.com"


class GatewayCallbacks(NamedTuple):
    """The callbacks of `serve_gateway`, made safe to call from the gateway's thread."""

    admit: Callable[[], Awaitable[None]]
    on_usage: Callable[[Usage], None]
    on_life: Callable[[], None]
    on_failure: Callable[[StudioError], None]


class GatewayRelay:
    def __init__(
        self, choice: ModelChoice, server: ModelEndpoint, callbacks: GatewayCallbacks
    ) -> None:
        self._choice, self._server, self._callbacks = choice, server, callbacks
        options = http_options(httpx2, server, {})
        del options["event_hooks"]  # They would replace the agent's headers, and keep errors back.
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

    async def aclose(self) -> None:
        await self._client.aclose()

    async def answer(self, request: web.BaseRequest) -> web.StreamResponse:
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
            self._callbacks.on_life()
            headers = headers_for(provider, self._server, request.headers)
            url = self._server.base_url + path
            upstream = httpx2.Request(request.method, url, headers=headers, content=body)
            return await self._exchange(request, upstream, route, plain)

    async def _exchange(
        self,
        request: web.BaseRequest,
        upstream: httpx2.Request,
        route: ApiRoute,
        plain: PlainResponses,
    ) -> web.StreamResponse:
        try:
            async with contextlib.aclosing(await self._client.send(upstream, stream=True)) as reply:
                if reply.is_success and "text/html" not in reply.headers.get("content-type", ""):
                    return await self._stream(request, reply, route, plain)
                return await self._relay_error(reply, route)
        except (httpx2.HTTPError, OSError) as error:
            return refusal(502, str(self._on_failure(error, route)))

    async def _relay_error(self, reply: httpx2.Response, route: ApiRoute) -> web.Response:
        """Pass on the server's error, without the key."""
        body = b""
        if "text/html" not in reply.headers.get("content-type", ""):
            async for chunk in reply.aiter_bytes():
                if len(body := body + chunk) > ERROR_BYTES:
                    break
        text, status = body.decode(errors="replace"), reply.status_code
        error = self._on_failure(RequestRefused(status, text, reply.headers), route)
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
            if usage := reader.usage_so_far(reply.request.content) if hung_up else reader.usage():
                self._callbacks.on_usage(usage)
            if fault := RequestRefused(None, {"error": reader.error}) if reader.error else broke:
                self._on_failure(fault, route)
            else:
                self._failures_in_a_row = 0

        try:
            await response.prepare(request)
            async for chunk in reply.aiter_bytes():
                self._callbacks.on_life()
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

    def _on_failure(self, fault: Exception, route: ApiRoute) -> StudioError:
        """Diagnose a failure, and end the turn where the built-in agent would give up.

        Until then the agent may retry.
        """
        failure = diagnose(fault, self._server, self._choice.model)
        error: StudioError = failure.error
        if not route.generates:
            return error
        is_transient = failure.retries > 0 or error.code in ("server_down", "rate_limit")
        self._failures_in_a_row = self._failures_in_a_row + 1 if is_transient else 0
        if (
            error.code in _FINAL
            or self._failures_in_a_row > min(failure.retries, len(_RETRY_POLICY.pauses))
            or (failure.wait or 0) > _RETRY_POLICY.longest_pause
        ):
            if error.code == "no_credit":
                error = StudioError(error.message, error.next_step, code="agent_out_of_quota")
            self._callbacks.on_failure(error)
        return error
