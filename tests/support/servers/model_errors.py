"""Errors in the shapes and the words of real services, from their documents and bug reports."""

from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]

_ANTHROPIC_TYPES = {
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    529: "overloaded_error",
}


@dataclass
class Fail:
    status: int
    body: Json | list[Json] | str = "The script says no."
    """A string becomes the message of an error in the API's own shape."""
    headers: dict[str, str] = field(default_factory=dict)


def error_body(dialect: str, status: int, message: str) -> Json:
    if dialect == "ollama":
        return {"error": message}
    kind = "api_error" if status >= 500 else "invalid_request_error"
    if dialect == "anthropic":
        error = {"type": _ANTHROPIC_TYPES.get(status, kind), "message": message}
        return {"type": "error", "error": error, "request_id": "req_0"}
    return {"error": {"message": message, "type": kind, "param": None, "code": None}}


def too_long(dialect: str, tokens: int, most: int) -> Fail:
    message = {
        "anthropic": f"prompt is too long: {tokens} tokens > {most} maximum",
        "chat": f"This model's maximum context length is {most} tokens. However, your messages "
        f"resulted in {tokens} tokens.",
        "responses": "Your input exceeds the context window of this model.",
        "ollama": "the input length exceeds the context length",
    }
    return Fail(400, message[dialect])


def openai_wait(seconds: float) -> Json:
    message = (
        "Rate limit reached for m in organization org-1 on tokens per min (TPM): Limit 30000, "
        f"Used 22000, Requested 20000. Please try again in {seconds:.3f}s."
    )
    return {"message": message, "type": "tokens", "code": "rate_limit_exceeded"}


def google_quota(quota: str, limit: int = 20) -> Fail:
    message = (
        "You exceeded your current quota, please check your plan and billing details.\n* Quota "
        "exceeded for metric: generativelanguage.googleapis.com/generate_content_free_tier_requests"
        f", limit: {limit}, model: m\nPlease retry in 58.247356456s."
    )
    details = [{"violations": [{"quotaId": f"GenerateRequests{quota}PerProjectPerModel-FreeTier"}]}]
    error = {"code": 429, "message": message, "status": "RESOURCE_EXHAUSTED", "details": details}
    return Fail(429, [{"error": error}])


def openrouter(status: int, message: str) -> Fail:
    return Fail(status, {"error": {"message": message, "code": status}})


def can_only_afford(asked: int, afforded: int) -> Fail:
    return openrouter(
        402,
        "This request requires more credits, or fewer max_tokens. "
        f"You requested up to {asked} tokens, but can only afford {afforded}.",
    )


def _anthropic(status: int, message: str, **more: Any) -> Fail:
    body = error_body("anthropic", status, message)
    return Fail(status, body | {"error": body["error"] | more})


BOUND_THINKING = (
    "Invalid `signature` in `thinking` block. The block is bound to a different conversation. "
    'Remove the block, or set `thinking.block_binding.prefix_mismatch_behavior` to "drop_block".'
)
SEVERAL_WORKSPACES = _anthropic(
    400, "anthropic-workspace-id is required when authenticating with an identity-linked API key"
)
SPEND_LIMIT = _anthropic(
    429,
    "You have reached your API usage limits: your organization has crossed its monthly API usage "
    "threshold. You will regain access on 2026-09-01 at 00:00 UTC.",
    details={"error_code": "enforced_spend_limit_reached"},
)
OVER_MINUTE_LIMIT = Fail(
    429,
    {
        "error": {
            "message": "Request too large for m in organization org-1 on tokens per min (TPM): "
            "Limit 30000, Requested 36278. The input or output tokens must be reduced.",
            "code": "rate_limit_exceeded",
        }
    },
)
PRIVACY = openrouter(
    404,
    "No endpoints available matching your guardrail restrictions and data policy. "
    "Configure: https://openrouter.ai/settings/privacy",
)
BATCH_ONLY = openrouter(404, "This model is only available through the Batch API.")
FLAGGED = {
    "code": "invalid_prompt",
    "message": "Invalid prompt: your prompt was flagged as potentially violating our usage policy.",
}
