"""Reads what went wrong from a server's error, and words it for a creator. No I/O."""

import contextlib
import json
import math
import re
import ssl
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from email.utils import parsedate_to_datetime

from studio.base.error_codes import ModelErrorCode
from studio.models.addresses import host_of, is_nearby
from studio.models.errors import ModelError, quote
from studio.models.transport import ModelEndpoint, RequestRefused

ALWAYS = 1_000  # As a number of retries: as many as the caller allows.


class StreamCutOff(Exception):
    """The stream ended before the server said that the reply was complete."""


@dataclass(frozen=True)
class ModelFailure:
    error: ModelError
    retries: int = 0
    """How often it is worth sending the same request again."""
    wait: float | None = None
    """The seconds that the server asked for."""
    complaint: str = ""
    """The server's words, for matching only, when a changed request might do better."""


# Statuses mislead: no credit is a 400 at Anthropic, a 429 at OpenAI and a 402 at OpenRouter. So the
# words count too. The first rule that matches a status or the words wins.
_RULES: list[tuple[ModelErrorCode, tuple[int, ...], str]] = [
    ("wrong_key", (401,), r"authentication_error|(invalid|incorrect).{1,3}api.key|key not valid"),
    (
        "no_credit",
        (402,),
        r"insufficient.(quota|credit|balance|funds)|credit.balance|billing_(error|hard_limit)"
        r"|key limit exceeded|specified (workspace )?api usage limits",
    ),
    ("rate_limit", (429,), r"rate.limit"),
    ("bad_reply", (), r"(error parsing|failed to parse) tool call|tool call parsing failed"),
    (
        "too_long",
        (413,),
        r"context.length.exceeded|exceed.{0,40}context|maximum context|(prompt|input) is too long"
        r"|context (size has been|window) exceeded|context.{0,20}overflow|request_too_large"
        r"|(greater|longer) than the (context|maximum model)",
    ),
    (
        "no_tools",
        (),
        r"support (tool|function.call)|enable-auto-tool-choice|tools param requires"
        r"|\b(tools?|tool.(use|calling)|function.calling)\W{1,3}(is |are )?not (supported|enabled)",
    ),
    (
        "no_pictures",
        (),
        r"\bimages?\b|image_url|\bvision\b(?![:-])|multi.?modal|content\W{1,3}must be a string",
    ),
    (
        "unknown_model",
        (),
        r"model.not.found|\bmodel\b.{0,120}(not found|not exist)|not a valid model|no models loaded"
        r"|not_found_error.*model:|(unknown|invalid) model|no endpoints found",
    ),
    ("not_allowed", (403,), r"permission_error"),
    ("wrong_address", (200, 301, 302, 303, 307, 308, 404, 405), r"(?!)"),
]

_WORDING: dict[ModelErrorCode, tuple[str, str]] = {
    "wrong_key": (
        "{server} did not accept the key.",
        "Copy the key again from your account there, or make a new one, and connect with that.",
    ),
    "not_allowed": (
        "{server} does not allow this request with your key.",
        "Check what your account there may use, or choose another model.",
    ),
    "no_credit": (
        "Your account at {server} has no credit left.",
        "Add credit or raise the spending limit on its billing page, then send your message again.",
    ),
    "rate_limit": (
        "You have reached the rate limit of {server}: too many requests in a short time.",
        "Wait {wait}, then send your message again.",
    ),
    "server_down": (
        "The server at {server} is down or too busy.",
        "Try again in a few minutes, or choose another model.",
    ),
    "wrong_address": (
        "There is no model service of this kind at {address}.",
        "Check the address, the kind of service and the model's name.",
    ),
    "no_tools": (
        "{model} cannot use tools, so it cannot work on your game.",
        "Choose a model that supports tools (also called function calling).",
    ),
    "no_pictures": (
        "{model} could not look at a picture.",
        "Describe the picture in words, or choose a model that sees pictures.",
    ),
    "unknown_model": (
        "{server} has no model called “{name}”.",
        "Choose a model from its list, or download this one there first.",
    ),
    "too_long": (
        "This chat is too long for the model.",
        "Start a new chat, or use a model with a larger context size.",
    ),
    "bad_request": (
        "{server} turned the request down.",
        "Try again in a new chat, or choose another model.",
    ),
    "bad_reply": (
        "{server} sent an answer that the studio cannot read.",
        "Try again. If it keeps happening, check the address or choose another model.",
    ),
}


def explain(
    code: ModelErrorCode,
    server: ModelEndpoint,
    model: str,
    *,
    said: str = "",
    wait: float | None = None,
) -> ModelError:
    """Word an error code for the creator, quoting what the server `said`."""
    minutes = math.ceil((wait or 0) / 60)
    fields = {
        "server": server.name,
        "address": server.base_url,
        "name": model,
        "model": f"The model “{model}”",
        "wait": f"{minutes} minutes" if minutes > 1 else "a minute",
    }
    message, next_step = (text.format_map(fields) for text in _WORDING[code])
    if code == "wrong_key" and not server.key:
        message = f"{server.name} needs a key, and none was given."
        next_step = "Make a key in your account there, and connect with that."
    if words := quote(said, server.key):
        message += f" It said: “{words}”" + ("" if words[-1] in ".!?…" else ".")
    return ModelError(message, next_step, code=code)


def diagnose(error: Exception, server: ModelEndpoint, model: str) -> ModelFailure:
    """Classify any exception from a request, and decide how often to retry it."""
    if isinstance(error, ModelError):
        return ModelFailure(error)
    causes = list(_causes(error))
    for cause in causes:
        if isinstance(cause, RequestRefused):
            return _refusal(cause, server, model)

    def down(message: str, next_step: str, retries: int) -> ModelFailure:
        return ModelFailure(ModelError(message, next_step, code="server_down"), retries)

    # httpx and httpx2 have the same errors by name, and only one of the two may be loaded.
    kinds = {kind.__name__ for cause in causes for kind in type(cause).__mro__}
    if kinds & {"ConnectError", "ConnectTimeout", "ProxyError"} or type(error) is ConnectionError:
        if any(isinstance(cause, ssl.SSLError) and cause.library for cause in causes):
            return down(
                f"The studio could not make a secure connection to {server.name}.",
                "Check the address and this computer's clock. A server of your own may need an "
                "address that starts with http://.",
                0,
            )
        return down(
            f"The studio could not reach the server at {server.name}.",
            "Start the program that runs the model, check its address, and try again."
            if is_nearby(host_of(server.base_url))
            else "Check your internet connection and the address, and try again.",
            2,
        )
    again = "Try again. If it keeps happening, choose another model."
    if isinstance(error, TimeoutError):  # Each of these has already cost minutes.
        return down(f"The server at {server.name} stopped answering.", again, 1)
    if kinds & {"StreamCutOff", "TransportError", "OSError"}:
        return down(f"The answer from {server.name} broke off.", again, ALWAYS)
    return ModelFailure(explain("bad_reply", server, model), 1)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    for _ in range(10):
        if error is not None:
            yield error
            error = error.__cause__ or error.__context__


def _refusal(refused: RequestRefused, server: ModelEndpoint, model: str) -> ModelFailure:
    body = refused.body
    if isinstance(body, str):
        with contextlib.suppress(ValueError, RecursionError):
            body = json.loads(body)
    if isinstance(body, list) and body:
        body = body[0]
    detail = body.get("error") or body if isinstance(body, dict) else body
    said, status = detail, refused.status
    if isinstance(detail, dict):
        said = detail.get("message") or detail.get("detail") or ""
        if status is None and isinstance(detail.get("code"), int):
            status = detail["code"]
    words = str(detail).lower()[:4_000]
    # A model's name is no evidence: it may well hold "vision" or "thinking".
    words = words.replace(model.lower(), "") if len(model) > 5 else words

    is_transient = status in (408, 409) or (status or 0) >= 500
    is_transient |= status is None and "invalid_request" not in words
    matches = (code for code, statuses, rx in _RULES if status in statuses or re.search(rx, words))
    code = next(matches, None) or ("server_down" if is_transient else "bad_request")
    wait = _retry_after(refused.headers)
    error = explain(code, server, model, said=str(said or ""), wait=wait)
    if code in ("rate_limit", "server_down", "bad_reply"):
        return ModelFailure(error, ALWAYS, wait)
    return ModelFailure(error, complaint=words if code in ("bad_request", "no_pictures") else "")


def _retry_after(headers: Mapping[str, str]) -> float | None:
    value = headers.get("retry-after", "")
    try:
        seconds = float(value)
    except ValueError:
        try:
            seconds = parsedate_to_datetime(value).timestamp() - time.time()
        except (ValueError, OverflowError):
            return None
    return max(seconds, 0) if math.isfinite(seconds) else None
