"""The rules of the network fence: a game's page reaches its own origin and nothing else.

Three layers hold this, because each misses something:

1. The view's request interceptor asks `may_request` about every URL. It does not see WebRTC,
   WebTransport or preconnects.
2. `chromium_flags` sends every TCP connection to our proxy, loopback included. The proxy connects
   only to the server of an open game, and only for a request that carries that game's key.
3. The same flags leave Chromium no UDP for WebRTC, no QUIC and no name lookups.

This module decides and does no I/O; `proxy` owns the sockets.
"""

from typing import Protocol
from urllib.parse import urlsplit

KEY_HEADER = "X-Studio-Preview-Key"
"""Added by the interceptor, below the page's scripts, to requests for the game's own origin."""

_OWN_SCHEMES = ("http", "ws")
_MADE_BY_THE_PAGE = ("data:", "blob:", "about:blank", "about:srcdoc", "filesystem:")


class Site(Protocol):
    """Whatever serves a game on loopback."""

    @property
    def host(self) -> str: ...

    @property
    def key(self) -> str: ...

    @property
    def port(self) -> int | None: ...


def is_own(url: str, host: str) -> bool:
    """Whether `url`, as Chromium normalised it, belongs to the game at `host`."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    return parts.scheme in _OWN_SCHEMES and parts.netloc in (host, f"{host}:80")


def may_request(url: str, host: str) -> bool:
    """Whether the game may load `url`: its own files, and content that it made in memory."""
    return url.startswith(_MADE_BY_THE_PAGE) or is_own(url, host)


def chromium_flags(proxy_port: int) -> list[str]:
    return [
        f"--proxy-server=http://127.0.0.1:{proxy_port}",
        "--proxy-bypass-list=<-loopback>",  # Otherwise loopback and link-local go direct.
        "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
        "--disable-quic",
        # A lookup alone can carry data out, in the name. Only the proxy's address may resolve.
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ]
