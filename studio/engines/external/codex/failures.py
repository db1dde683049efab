"""Puts Codex's failures in the creator's words."""

import contextlib
import json
import re

from studio.base.errors import StudioError
from studio.engines.external import failures
from studio.engines.external.codex.messages import CodexFailure, RateLimits

TITLE = "Codex"
_OUT_OF_QUOTA = (
    "usageLimitExceeded",
    "apiKeySpendLimitExceeded",
    "projectSpendLimitExceeded",
    "organizationSpendLimitExceeded",
)


def reason_of(failure: CodexFailure) -> str:
    """Return Codex's reason, without the local address, which means nothing to the creator."""
    text = failure.additional_details or failure.message
    with contextlib.suppress(ValueError, LookupError, TypeError, RecursionError):
        text = str(json.loads(text)["error"]["message"])
    return failures.one_line(re.sub(r", url: \S+", "", text))


def reset_of(limits: RateLimits) -> float:
    """Return the Unix time at which the last full window of usage resets, or 0."""
    windows = filter(None, (limits.primary, limits.secondary))
    return max((each.resets_at or 0 for each in windows if each.used_percent >= 100), default=0)


def final_error(
    failure: CodexFailure, *, signed_in: bool, is_last: bool, resets_at: float
) -> StudioError | None:
    """Return the error if trying again cannot help, or else None."""
    kind, status = _kind(failure.codex_error_info)
    why = reason_of(failure)
    if signed_in and (kind == "unauthorized" or status == 401):
        return failures.signed_out(TITLE)
    if kind in _OUT_OF_QUOTA:
        error = failures.out_of_quota(TITLE, why)
        return error.until(resets_at) if kind == "usageLimitExceeded" and signed_in else error
    if status == 429 and is_last:
        return failures.failed(TITLE, why).until(resets_at)
    # An earlier 404 may only mean that WebSockets are blocked. Codex then does without.
    if kind == "modelNotFound" or (status == 404 and is_last):
        return failures.unknown_model(TITLE, why)
    if kind == "contextWindowExceeded":
        return failures.too_long(TITLE, why)
    return None


def _kind(info: object) -> tuple[object, object]:
    """Return an error's name and HTTP status. It is a name, or {name: {"httpStatusCode": N}}."""
    for name, fields in info.items() if isinstance(info, dict) else ():
        return name, fields.get("httpStatusCode") if isinstance(fields, dict) else None
    return info, None
