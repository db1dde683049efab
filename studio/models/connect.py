"""Opens a model, and lists the models of a server."""

import re

from studio.base.records.conversation import ModelChoice, Provider
from studio.models.addresses import clean_base_url, host_of
from studio.models.apis.anthropic_messages import AnthropicMessages
from studio.models.apis.ollama_chat import OllamaChat
from studio.models.apis.openai_chat import OpenAIChat
from studio.models.apis.openai_responses import OpenAIResponses
from studio.models.dialect import Dialect
from studio.models.interface import Model, ModelInfo
from studio.models.keys import clean_key
from studio.models.retrying_model import RetryPolicy, ServedModel, ask_for_context, ask_for_models
from studio.models.transport import ModelEndpoint

__all__ = ["RetryPolicy", "clean_base_url", "list_models", "open_model", "served_context"]


def open_model(
    choice: ModelChoice, key: str | None, *, retry_policy: RetryPolicy | None = None
) -> Model:
    """Build a model, without asking its server. Raises StudioError for a bad address or key."""
    server = _server(choice.provider, choice.base_url, key)
    dialect = dialect_for(choice.provider, server.base_url)
    return ServedModel(dialect, server, choice, retry_policy or RetryPolicy())


async def list_models(provider: Provider, base_url: str, key: str | None) -> list[ModelInfo]:
    """List a server's chat models, likeliest choice first. This tests the key, with no retry."""
    server = _server(provider, base_url, key)
    return await ask_for_models(dialect_for(provider, server.base_url), server)


async def served_context(choice: ModelChoice, key: str | None) -> int | None:
    """Ask what context the server gives a request that names no size. None if it does not say."""
    server = _server(choice.provider, choice.base_url, key)
    dialect = dialect_for(choice.provider, server.base_url)
    return await ask_for_context(dialect, server, choice.model)


def dialect_for(provider: Provider, base_url: str) -> type[Dialect]:
    if provider == "anthropic":
        return AnthropicMessages
    if provider == "ollama":
        return OllamaChat
    # OpenAI's reasoning models refuse tools together with reasoning on chat completions, which
    # in turn is the one API that all other servers have.
    is_openai = re.fullmatch(r"(\w+\.)?api\.openai\.com", host_of(base_url))
    return OpenAIResponses if is_openai else OpenAIChat


def _server(provider: Provider, base_url: str, key: str | None) -> ModelEndpoint:
    return ModelEndpoint(
        clean_base_url(provider, base_url), clean_key(key) if key and key.strip() else None
    )
