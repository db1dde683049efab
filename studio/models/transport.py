"""How the makers' clients reach a server.

- A request carries the headers built here and no others. The clients read keys and headers from
  the environment, some with no switch against it, so all that they add is thrown away.
- The clients are given a stand-in for the key, so neither their logs nor their errors can hold it.
- No redirect is followed, and no proxy is used for loopback.
"""

import functools
import ssl
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any
from urllib.parse import urlsplit

from studio.models.addresses import host_of, is_loopback
from studio.models.errors import ModelError

STAND_IN_KEY = "added-on-the-way-out"
CONNECT_SECONDS = 10
ERROR_BYTES = 64 * 1024  # No more of an error's body is read.

importing = threading.Lock()
"""Held while a client is imported and built: their modules import each other in circles."""


@dataclass(frozen=True)
class ModelEndpoint:
    base_url: str
    key: str | None = field(repr=False)

    @property
    def name(self) -> str:
        return urlsplit(self.base_url).netloc

    def bearer(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.key}"} if self.key else {}


class RequestRefused(Exception):
    """The server reported an error. `status` is None when it did so inside a stream."""

    def __init__(
        self, status: int | None, body: object, headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(status)
        self.status = status
        self.body = body
        self.headers = headers or {}


def http_options(
    library: ModuleType, server: ModelEndpoint, headers: dict[str, str]
) -> dict[str, Any]:
    """Build the arguments for the `AsyncClient` of `library`, which is httpx or httpx2."""

    async def replace_headers(request: Any) -> None:
        request.headers.clear()
        request.headers["Host"] = server.name
        request.headers.update({"User-Agent": "playpen-studio", "Accept": "*/*", **headers})
        if request.content:
            request.headers["Content-Type"] = "application/json"
            request.headers["Content-Length"] = str(len(request.content))

    async def raise_refusal(response: Any) -> None:
        is_page = "text/html" in response.headers.get("content-type", "")
        if response.is_success and not is_page:
            return
        body = b""
        if not is_page:
            async for chunk in response.aiter_bytes():
                body += chunk
                if len(body) > ERROR_BYTES:
                    break
        raise RequestRefused(response.status_code, body.decode(errors="replace"), response.headers)

    is_secure = server.base_url.startswith("https:")
    return {
        "event_hooks": {"request": [replace_headers], "response": [raise_refusal]},
        "follow_redirects": False,
        "trust_env": False,
        "proxy": _proxy_for(server),
        "verify": _tls(library) if is_secure else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
        # Silence is timed by the caller, since a server's keep-alive lines would reset this timer.
        "timeout": library.Timeout(None, connect=CONNECT_SECONDS),
    }


@functools.cache
def _tls(library: ModuleType) -> Any:
    try:
        return library.create_ssl_context()
    except OSError:
        raise ModelError(
            "The studio could not read this computer's list of trusted certificates.",
            "Correct or remove the SSL_CERT_FILE setting, and start the studio again.",
            code="server_down",
        ) from None


def _proxy_for(server: ModelEndpoint) -> str | None:
    from urllib.request import getproxies, proxy_bypass

    if is_loopback(host_of(server.base_url)):
        return None
    proxies = getproxies()
    proxy = proxies.get(urlsplit(server.base_url).scheme) or proxies.get("all")
    if not proxy or proxy_bypass(server.name):
        return None
    if proxy.lower().startswith("socks"):
        raise ModelError(
            "This computer is set to use a SOCKS proxy, which the studio cannot use.",
            "Set an HTTP proxy in your network settings, or turn the proxy off.",
            code="server_down",
        )
    return proxy if "://" in proxy else f"http://{proxy}"
