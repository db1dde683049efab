"""Requests to a model server on this computer. They carry no key and use no proxy."""

import asyncio
import contextlib
import re
import sys
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING, Literal
from urllib.parse import urlsplit

from studio.models.services import PORT_PROBE_SECONDS
from studio.models.threads import on_own_loop
from studio.models.transport import ModelEndpoint, RequestRefused, http_options, importing

if TYPE_CHECKING:
    import httpx

ANSWER_SECONDS = 5.0  # A server that is loading a model is slow, but not this slow.

ModelStatus = Literal["ready", "no_tools", "missing", "unknown"]


@contextlib.asynccontextmanager
async def client_for(base_url: str) -> "AsyncIterator[httpx.AsyncClient]":
    """Open an HTTP client whose error statuses raise `RequestRefused`.

    It blocks on an import, so use it in `on_own_loop`.
    """
    with importing:
        import httpx

        options = http_options(httpx, ModelEndpoint(base_url, None), {})
        client = httpx.AsyncClient(base_url=base_url, **options)
    async with client:
        yield client


async def answers(base_url: str, path: str = "/api/version") -> bool:
    """Whether a server replies there. A refusal, as for want of a key, is a reply."""
    address = urlsplit(base_url)

    async def ask() -> None:
        # Windows is slow to report a closed port, and `localhost` is closed on one of its two.
        async with asyncio.timeout(
            PORT_PROBE_SECONDS if sys.platform == "win32" else ANSWER_SECONDS
        ):
            _, writer = await asyncio.open_connection(
                address.hostname, address.port or address.scheme, happy_eyeballs_delay=0.05
            )
        writer.close()
        async with (
            client_for(base_url) as client,
            asyncio.timeout(ANSWER_SECONDS),
            client.stream("GET", path),
        ):
            pass

    try:
        await on_own_loop(ask)
    except RequestRefused:
        return True
    except Exception:  # Closed, silent, or not HTTP.
        return False
    return True


async def version_of(base_url: str) -> tuple[int, ...] | None:
    """Ask Ollama's version. Return None if it gives none, or 0.0.0 as a source build does."""

    async def ask() -> tuple[int, ...]:
        async with client_for(base_url) as client, asyncio.timeout(ANSWER_SECONDS):
            text = (await client.get("/api/version")).json()["version"]
        return tuple(map(int, re.findall(r"\d+", text)[:3]))

    try:
        version = await on_own_loop(ask)
    except Exception:
        return None
    return version if len(version) == 3 and any(version) else None


async def status_of(base_url: str, model: str) -> ModelStatus:
    """Ask Ollama whether it has a model, and whether that can call tools.

    Ollama matches the name itself, in any letter case and with or without `:latest`.
    """

    async def ask() -> ModelStatus:
        async with client_for(base_url) as client, asyncio.timeout(ANSWER_SECONDS):
            shown = (await client.post("/api/show", json={"model": model})).json()
        if not shown.get("capabilities"):  # Old versions do not say.
            return "unknown"
        return "ready" if "tools" in shown["capabilities"] else "no_tools"

    try:
        return await on_own_loop(ask)
    except RequestRefused as refused:
        # 400 is for a name that no model can have. Another program's 404 has no "error" field.
        is_missing = refused.status in (400, 404) and '"error"' in str(refused.body)
        return "missing" if is_missing else "unknown"
    except Exception:
        return "unknown"
