"""Says why Claude Code gave up, and what the creator can do."""

from studio.base.errors import StudioError
from studio.engines.external import failures
from studio.engines.external.claude.messages import Result, System

_TITLE = "Claude Code"
_LONGEST_PAUSE_MS = 60_000
_RENEWALS = 1  # A sign-in that has run out is renewed on the first retry.
_TOO_LONG = ("prompt_too_long", "blocking_limit", "rapid_refill_breaker")


def misbehaved(what: str) -> StudioError:
    return failures.misbehaved(_TITLE, what)


def retry_reason(retry: System) -> str:
    if retry.error_status:
        return f"The model's server answered with error {retry.error_status}."
    return "The model's server did not answer."


def is_final(retry: System) -> bool:
    """Tell whether a retry is not worth waiting for."""
    is_refused = retry.error == "authentication_failed" and retry.attempt > _RENEWALS
    return is_refused or retry.retry_delay_ms > _LONGEST_PAUSE_MS


def failure(result: Result, kind: str, *, signed_in: bool) -> StudioError:
    """Build the error for a failed turn. `kind` is Claude Code's word for it, or "quota"."""
    words = result.result or " ".join(result.errors)
    if kind == "authentication_failed" and signed_in:
        return failures.signed_out(_TITLE)
    if kind == "authentication_failed":
        message = "The model's server did not accept the key."
        return StudioError(message, "Check the key in Settings.", code="wrong_key")
    if kind in ("quota", "billing_error"):
        return failures.out_of_quota(_TITLE, words)
    if kind == "model_not_found" or result.api_error_status == 404:
        return failures.unknown_model(_TITLE, words)
    if result.terminal_reason in _TOO_LONG:
        return failures.too_long(_TITLE, words)
    if result.stop_reason == "refusal":
        return failures.failed(_TITLE, words, "Say it in other words, or choose another model.")
    if kind in ("rate_limit", "overloaded", "server_error"):
        return failures.failed(_TITLE, words, "Wait a little, then send your message again.")
    return failures.failed(_TITLE, words)
