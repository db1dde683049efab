"""Puts whatever ended a turn into words for the creator."""

import logging

from studio.base.errors import StudioError
from studio.base.records import events
from studio.base.text import whole_text
from studio.models.errors import ModelError
from studio.sandbox import SandboxError, SetupProblem

_AGENT_SETUP = ("agent_missing", "agent_too_old", "agent_signed_out", "agent_out_of_quota")

_log = logging.getLogger(__name__)


def failure_of(error: BaseException) -> events.Failure:
    parts: tuple[str, str, str]
    if isinstance(error, StudioError):
        parts = (error.code, error.message, error.next_step)
    elif isinstance(error, SetupProblem):
        parts = (error.code, f"{error.title}.", error.detail)
    elif isinstance(error, SandboxError):
        parts = ("sandbox_failed", str(error), "Nothing ran outside the sandbox. Try again.")
    else:
        _log.error("A turn failed unexpectedly.", exc_info=error)
        message = f"Something unexpected went wrong in the studio ({type(error).__name__})."
        parts = ("internal", message, "What was finished is kept. Send your message again.")
    code, message, next_step = map(whole_text, parts)
    has_fix = isinstance(error, SetupProblem) or code in _AGENT_SETUP
    link = error.link if isinstance(error, ModelError) else ""
    return events.Failure(code, message, next_step, has_fix, link)
