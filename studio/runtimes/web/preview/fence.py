"""The rules of the network fence: a page reaches its own server, its allowed sites, and no more.

Three layers hold this, because each misses something:

1. The view's request interceptor asks `may_request` about every URL. It does not see WebRTC,
   WebTransport or preconnects.
2. `chromium_flags` sends every TCP connection to our proxy, loopback included. The proxy connects
   to the server of an open game for a request that carries that game's key, and to the filtering
   proxy for an allowed site.
3. The same flags leave Chromium no UDP for WebRTC, no QUIC and no name lookups.

This module decides and does no I/O; `proxy` owns the sockets.
"""

from typing import NamedTuple, Protocol
from urllib.parse import unquote, urljoin, urlsplit

from studio.games.access.sites import allowed_targets, target_of
from studio.runtimes.web.preview.source import EMPTY_FILE, PLAIN, PageSource

KEY_HEADER = "X-Studio-Preview-Key"
"""Added by the interceptor, below the page's scripts, to requests for the game's own server."""

FRAMING_PORT = 81
"""Names the origin of the page that frames a hosted game. Nothing listens there."""
FRAMING_PATH = "/__playpen__/frame"
"""That page for an isolated game. At another origin, the headers would cut the driver off."""

_NOT_ON_DISK = "http: https: ws: wss: data: blob: 'unsafe-inline' 'unsafe-eval'"
DISK_POLICY = (
    '<meta http-equiv="Content-Security-Policy" content="'
    + "".join(f"{kind}-src file: {_NOT_ON_DISK}; " for kind in ("img", "media", "style"))
    + f'default-src {_NOT_ON_DISK}">'
)
"""Must open each page that is played from disk: the interceptor does not see a worker read a file.

Workers and frames inherit it. What only a page can load is left to the interceptor, which names it.
"""

_OWN_SCHEMES = ("http", "ws")
_MADE_BY_THE_PAGE = ("data:", "blob:", "about:blank", "about:srcdoc", "filesystem:")
_LOOPBACK = ("localhost", "127.0.0.1", "[::1]", "0.0.0.0")  # As a dev server names itself.


class ProxyAddress(NamedTuple):
    """A filtering proxy on 127.0.0.1."""

    port: int
    password: str


class Site(Protocol):
    """Whatever serves a game on loopback."""

    @property
    def host(self) -> str: ...

    @property
    def key(self) -> str: ...

    @property
    def port(self) -> int | None: ...

    @property
    def source(self) -> PageSource: ...

    @property
    def egress(self) -> ProxyAddress | None: ...


def own_names(host: str, source: PageSource) -> dict[str, int]:
    """Name each `host[:port]` of the game's own server, given the dev server's port or 0."""
    names = {f"{name}:{port}": port for port in source.ports for name in (host, *_LOOPBACK)}
    if 80 in source.ports:
        names |= dict.fromkeys(_LOOPBACK, 80)
    if source.hosted:
        names[f"{host}:{FRAMING_PORT}"] = 0
    return names | dict.fromkeys((host, f"{host}:80"), source.ports[0] if source.ports else 0)


def is_own(url: str, host: str, source: PageSource = PLAIN) -> bool:
    """Whether `url`, as Chromium normalised it, belongs to the game at `host`.

    Without `source`, only the game's origin does.
    """
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    return parts.scheme in _OWN_SCHEMES and parts.netloc in own_names(host, source)


def is_page_on_disk(url: str, source: PageSource) -> bool:
    """Whether `url` is the one file that the game is, in any spelling and with any query."""
    asked = unquote(url.partition("#")[0].partition("?")[0])
    return bool(source.on_disk) and asked == unquote(source.on_disk)


def empty_page_on_disk(source: PageSource) -> str:
    return urljoin(source.on_disk, EMPTY_FILE)


def may_request(url: str, host: str, source: PageSource = PLAIN) -> bool:
    """Whether the game may load `url`: its own files, what it made in memory, an allowed site."""
    return (
        url.startswith(_MADE_BY_THE_PAGE)
        or is_own(url, host, source)
        or is_page_on_disk(url, source)
        or (bool(source.on_disk) and unquote(url) == unquote(empty_page_on_disk(source)))
        or target_of(url) in allowed_targets(source.sites)
    )
