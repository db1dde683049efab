"""Words each failure of a model for the creator: its cause, and a step that can help. No I/O."""

import time
from typing import Literal, cast

from studio.base.error_codes import ModelErrorCode
from studio.models.addresses import host_of
from studio.models.errors import ModelError, quote
from studio.models.transport import ModelEndpoint
from studio.models.waits import in_words

NarrowCause = Literal[
    "several_workspaces", "spend_limit", "privacy", "batch_only", "not_in_plan", "daily_limit",
    "over_minute_limit", "out_of_memory", "crashed",
]  # fmt: skip
Cause = ModelErrorCode | NarrowCause
"""An error code, or a case of one that has a remedy of its own."""

_CODES: dict[Cause, ModelErrorCode] = {
    "several_workspaces": "wrong_key",
    "spend_limit": "no_credit",
    "privacy": "not_allowed",
    "batch_only": "unknown_model",
    "not_in_plan": "not_allowed",
    "daily_limit": "rate_limit",
    "over_minute_limit": "too_long",
    "out_of_memory": "server_down",
    "crashed": "server_down",
}
_PAGES: dict[tuple[str, Cause], str] = {
    ("api.anthropic.com", "several_workspaces"): "https://platform.claude.com/settings/keys",
    ("api.anthropic.com", "spend_limit"): "https://platform.claude.com/settings/billing",
    ("api.anthropic.com", "no_credit"): "https://platform.claude.com/settings/billing",
    ("openrouter.ai", "privacy"): "https://openrouter.ai/settings/privacy",
    ("openrouter.ai", "no_credit"): "https://openrouter.ai/settings/credits",
}

_WORDING: dict[Cause, tuple[str, str]] = {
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
        "Start a new chat, or use a model with more memory (context).",
    ),
    "bad_request": (
        "{server} turned the request down.",
        "Try again in a new chat, or choose another model.",
    ),
    "bad_reply": (
        "{server} sent an answer that the studio cannot read.",
        "Try again. If it keeps happening, check the address or choose another model.",
    ),
    "refused": (
        "{server} declined this under its content rules.",
        "Say it another way in a new chat, or choose another model.",
    ),
    "several_workspaces": (
        "This key is not tied to one workspace, so {server} cannot tell which to charge.",
        "Make a new key there, choose a single workspace for it, and connect with that.",
    ),
    "spend_limit": (
        "Your account at {server} has reached its spending limit.",
        "Raise the limit on its billing page, or choose another service until the limit resets.",
    ),
    "privacy": (
        "Your privacy settings at {server} rule out everyone who runs “{name}”.",
        "Choose another model, or change those settings.",
    ),
    "batch_only": (
        "{model} only takes batches of work, and cannot hold a chat.",
        "Choose the same model without “:batch”.",
    ),
    "not_in_plan": (
        "Your plan at {server} does not include “{name}”.",
        "Choose another model, or set up billing there.",
    ),
    "daily_limit": (
        "You have used up today’s allowance at {server}.",
        "Choose another model, move to a paid plan there, or go on tomorrow.",
    ),
    "over_minute_limit": (
        "This request is larger than your account at {server} may send in a minute, so waiting "
        "will not help.",
        "Start a new chat, choose another model, or raise your account’s limits there.",
    ),
    "out_of_memory": (
        "{model} does not fit in the memory of the computer that runs it.",
        "Close other programs, lower the context size, or choose a smaller model.",
    ),
    "crashed": (
        "The program at {server} crashed while it ran “{name}”.",
        "Update that program and start it again, or choose a smaller model.",
    ),
}


def explain(
    cause: Cause,
    server: ModelEndpoint,
    model: str,
    *,
    said: str = "",
    wait: float | None = None,
) -> ModelError:
    """Word a cause for the creator, quoting what the server `said`."""
    fields = {
        "server": server.name,
        "address": server.base_url,
        "name": model,
        "model": f"The model “{model}”",
        "wait": in_words(wait or 0),
    }
    message, next_step = (text.format_map(fields) for text in _WORDING[cause])
    if cause == "wrong_key" and not server.key:
        message = f"{server.name} needs a key, and none was given."
        next_step = "Make a key in your account there, and connect with that."
    if words := quote(said, server.key):
        message += f" It said: “{words}”" + ("" if words[-1] in ".!?…" else ".")
    link = _PAGES.get((host_of(server.base_url), cause), "")
    code = _CODES.get(cause) or cast(ModelErrorCode, cause)
    error = ModelError(message, next_step, code=code, link=link)
    if code != "rate_limit":
        return error
    is_named = wait and not (cause == "daily_limit" and wait < 60)  # Google's is no guide.
    return error.until(time.time() + wait if wait and is_named else 0)
