"""The services that the studio offers, and the search for one that runs on this computer."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import urlsplit

from studio.base.errors import StudioError
from studio.base.records.conversation import Provider
from studio.models.addresses import OLLAMA_PORT, clean_base_url, is_loopback
from studio.models.interface import ModelInfo
from studio.models.threads import on_own_loop

PORT_PROBE_SECONDS = 0.5  # Windows takes two seconds to report a closed port.
LIST_SECONDS = 15  # Includes importing a client on a slow computer.


@dataclass(frozen=True)
class Service:
    id: str
    label: str
    provider: Provider
    base_url: str
    """Its address. Empty when the creator has to give it."""
    needs_key: bool
    key_page: str = ""
    """Where a key is made; empty when there is no such page."""


SERVICES = (
    Service(
        "anthropic",
        "Anthropic",
        "anthropic",
        "https://api.anthropic.com",
        True,
        "https://platform.claude.com/settings/keys",
    ),
    Service(
        "openai",
        "OpenAI",
        "openai",
        "https://api.openai.com/v1",
        True,
        "https://platform.openai.com/api-keys",
    ),
    Service(
        "openrouter",
        "OpenRouter",
        "openai",
        "https://openrouter.ai/api/v1",
        True,
        "https://openrouter.ai/settings/keys",
    ),
    Service("ollama", "Ollama", "ollama", f"http://127.0.0.1:{OLLAMA_PORT}", False),
    Service("lmstudio", "LM Studio", "openai", "http://127.0.0.1:1234/v1", False),
    Service("other", "Another OpenAI-compatible server", "openai", "", False),
)


def default_base_url(provider: Provider) -> str:
    return next(service.base_url for service in SERVICES if service.provider == provider)


async def find_local(
    services: Sequence[Service] = SERVICES,
) -> list[tuple[Service, list[ModelInfo]]]:
    """Find the services that answer on loopback without a key, with their models, if any."""
    found = await asyncio.gather(*map(_models_of, services))
    pairs = zip(services, found, strict=True)
    return [(service, models) for service, models in pairs if models is not None]


async def _models_of(service: Service) -> list[ModelInfo] | None:
    try:
        address = urlsplit(clean_base_url(service.provider, service.base_url))
        host, port = address.hostname or "", address.port or address.scheme
        if not is_loopback(host):
            return None
        await on_own_loop(lambda: _probe_port(host, port))
        from studio.models.connect import list_models

        async with asyncio.timeout(LIST_SECONDS):
            return await list_models(service.provider, service.base_url, None)
    except (StudioError, OSError):
        return None


async def _probe_port(host: str, port: int | str) -> None:
    """Raise OSError unless the port accepts a connection."""
    async with asyncio.timeout(PORT_PROBE_SECONDS):
        _, writer = await asyncio.open_connection(host, port)
    writer.close()
