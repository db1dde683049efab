"""The failures that every agent can have, each with its code and its next step.

`title` is the agent's name, and `words` are its own account of the failure.
"""

from studio.base.error_codes import ErrorCode
from studio.base.errors import StudioError
from studio.base.text import whole_text
from studio.engines.tools.result_text import cut
from studio.sandbox import Violation

SEND_AGAIN = "What was finished is kept. Send your message again."
_QUOTED_CHARACTERS = 400


def one_line(words: str) -> str:
    return cut(" ".join(words.split()), _QUOTED_CHARACTERS)


def signed_out(title: str, words: str = "") -> StudioError:
    next_step = "Sign in under Agents in Settings, or choose another agent."
    return _error(f"{title} is not signed in.", words, next_step, "agent_signed_out")


def out_of_quota(title: str, words: str) -> StudioError:
    next_step = "Wait until it is renewed, or choose another agent or model."
    return _error(f"{title} is out of quota.", words, next_step, "agent_out_of_quota")


def unknown_model(title: str, words: str) -> StudioError:
    return _error(f"{title} cannot use this model.", words, "Choose another.", "unknown_model")


def too_long(title: str, words: str) -> StudioError:
    next_step = "Start a new chat, send less, or choose a model with more memory (context)."
    return _error(f"This chat is too long for {title}’s model.", words, next_step, "too_long")


def failed(title: str, words: str, next_step: str = SEND_AGAIN) -> StudioError:
    return _error(f"{title} could not finish.", words, next_step, "agent_failed")


def over_limit(title: str, limit: Violation) -> StudioError:
    message = f"{title} ran a command that went too far, and ended with it. {limit.detail}"
    next_step = "Say “carry on” and it is told what happened, or rewind to before your message."
    return StudioError(whole_text(message), next_step, code="agent_over_limit")


def misbehaved(title: str, what: str) -> StudioError:
    """Build the error for a broken protocol. Its advice suits an agent that the studio installs."""
    next_step = "Have the studio install its own under Agents in Settings."
    return _error(f"{title} was stopped, as it {what}.", "", next_step, "agent_misbehaved")


def _error(message: str, words: str, next_step: str, code: ErrorCode) -> StudioError:
    said = f" It said: “{one_line(words)}”" if words.strip() else ""
    return StudioError(message + said, next_step, code=code)
