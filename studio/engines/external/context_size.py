"""Finds the context size that a model on the creator's own server really runs with.

An agent would assume a hosted model's size, and such a server then drops the start of the chat
without a word. Ollama's compatible routes take no size, so its own setting is what counts.
"""

from typing import NamedTuple

from studio.base.errors import StudioError
from studio.base.records.conversation import ModelChoice
from studio.engines.external.catalogue import entry_of
from studio.models.addresses import host_of, is_nearby
from studio.models.connect import served_context


class ContextSize(NamedTuple):
    tokens: int | None
    notice: str = ""


async def context_size(choice: ModelChoice, key: str | None) -> ContextSize:
    """Find the size. Raise `too_long` if the agent cannot work in it, and `server_down`."""
    entry, given = entry_of(choice.engine), choice.context_tokens
    is_ollama = choice.provider == "ollama"
    is_own = choice.provider == "openai" and is_nearby(host_of(choice.base_url))
    is_asked = not choice.signed_in and (is_ollama or (is_own and not given))
    served = await served_context(choice, key) if is_asked else None
    tokens = min(filter(None, (given, served)), default=None)
    where = "Ollama’s own settings" if is_ollama else "the model’s server"
    if tokens and tokens < entry.least_context:
        where = where if tokens == served else "the model’s settings"
        raise StudioError(
            f"The model runs with a context of {tokens:,} tokens, and {entry.title} needs at "
            f"least {entry.least_context:,}.",
            f"Raise the context length in {where}, or use the built-in agent.",
            code="too_long",
        )
    if is_asked and not tokens:
        return ContextSize(
            None,
            f"The model’s server does not say how large its context is, so {entry.title} guesses, "
            f"and may forget what it is doing. Look up the context length in {where}, and enter "
            "it as the model’s context size.",
        )
    if given and served and served < given:
        return ContextSize(
            served, f"Ollama gives {entry.title} a context of only {served:,} tokens."
        )
    return ContextSize(tokens)
