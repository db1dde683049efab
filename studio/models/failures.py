"""Reads what went wrong from a server's error, and whether to try again. No I/O."""

import contextlib
import json
import re
import ssl
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from studio.models.addresses import host_of, is_nearby
from studio.models.errors import ModelError
from studio.models.explanations import Cause, explain
from studio.models.transport import ModelEndpoint, RequestRefused
from studio.models.waits import asked_wait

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
    affordable_tokens: int = 0
    """The longest reply that the credit pays for, where the request asked for a longer one."""


# Statuses mislead: no credit is a 400 at Anthropic, a 429 at OpenAI and a 402 at OpenRouter. So the
# words count too. The first rule that matches a status or the words wins.
_RULES: list[tuple[Cause, tuple[int, ...], str]] = [
    # First, as it quotes the model's own text.
    ("bad_reply", (), r"(error parsing|failed to parse) tool call|tool call parsing failed"),
    ("several_workspaces", (), r"anthropic-workspace-id"),
    ("spend_limit", (), r"spend_limit_|(specified|reached your) (workspace )?api usage limits"),
    ("privacy", (), r"data policy|settings/privacy"),
    ("batch_only", (), r"only available through the batch"),
    ("not_in_plan", (), r"free_tier\w*, limit: 0\b"),
    # Google names a wait of under a minute for these too.
    ("daily_limit", (), r"perdayper|models-per-day"),
    ("no_pictures", (), r"image_content_policy"),  # The chat can go on without that picture.
    (
        "refused",
        (),
        r"(usage|content|bio|cyber|misalignment)[ _](management )?polic|content_filter"
        r"|(was|been) flagged|safety system",
    ),
    ("out_of_memory", (), r"more system memory|out of memory|insufficient system resources"),
    ("wrong_key", (401,), r"authentication_error|(invalid|incorrect).{1,3}api.key|key not valid"),
    ("crashed", (), r"runner (process )?has (terminated|unexpectedly stopped)|model has crashed"),
    (
        "no_credit",
        (402,),
        r"insufficient.(quota|credit|balance|funds)|credit.balance|billing_(error|hard_limit)"
        r"|key limit exceeded",
    ),
    ("rate_limit", (429,), r"rate.limit|resource.exhausted|too many requests"),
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


def diagnose(
    error: Exception, server: ModelEndpoint, model: str, ruled_out: Collection[Cause] = ()
) -> ModelFailure:
    """Classify any exception from a request, and decide how often to retry it.

    `ruled_out` are the causes that this kind of request cannot have.
    """
    if isinstance(error, ModelError):
        return ModelFailure(error)
    causes = list(_causes(error))
    for cause in causes:
        if isinstance(cause, RequestRefused):
            return _refusal(cause, server, model, ruled_out)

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
    if isinstance(error, TimeoutError) or "TimeoutException" in kinds:  # It has cost minutes.
        return down(f"The server at {server.name} stopped answering.", again, 1)
    if kinds & {"StreamCutOff", "TransportError", "OSError"}:
        return down(f"The answer from {server.name} broke off.", again, ALWAYS)
    return ModelFailure(explain("bad_reply", server, model), 1)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    for _ in range(10):
        if error is not None:
            yield error
            error = error.__cause__ or error.__context__


def _refusal(
    refused: RequestRefused, server: ModelEndpoint, model: str, ruled_out: Collection[Cause]
) -> ModelFailure:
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
    is_transient |= status is None and not re.search("invalid_(request|prompt)", words)
    rules = (rule for rule in _RULES if rule[0] not in ruled_out)
    matches = (each for each, statuses, rx in rules if status in statuses or re.search(rx, words))
    cause: Cause = next(matches, "server_down" if is_transient else "bad_request")
    sizes = re.search(r"limit:? (\d{1,12}), (?:used:? \d+, )?requested:? ~?(\d{1,12})", words)
    if sizes and int(sizes[2]) > int(sizes[1]) and "tokens per min" in words:
        cause = "over_minute_limit"
    wait = asked_wait(refused.headers, words)
    error = explain(cause, server, model, said=str(said or ""), wait=wait)
    if cause in ("rate_limit", "server_down", "bad_reply"):
        return ModelFailure(error, ALWAYS, wait)
    if cause == "crashed":
        return ModelFailure(error, 1)  # The server loads the model again.
    if afforded := re.search(r"can only afford (\d[\d,]{0,11})", words):
        return ModelFailure(error, affordable_tokens=int(afforded[1].replace(",", "")))
    may_simplify = cause in ("bad_request", "no_pictures", "over_minute_limit")
    return ModelFailure(error, complaint=words if may_simplify else "")
