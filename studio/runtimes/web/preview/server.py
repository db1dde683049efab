"""Serves one game on loopback.

A game's origin is `http://<game id>.localhost`. It names no port, so it is the same after every
restart and the game's saves last; the fence's proxy carries it to whichever port is ours today.
A request is answered only if it names that host and carries this server's random key.
"""

import asyncio
import importlib
import re
import secrets
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote, urlsplit

from msgspec.structs import replace

from studio.base.rate_limit import FirstFew
from studio.base.records.playtest import GameError
from studio.runtimes.web.preview import fence, isolation
from studio.runtimes.web.preview.media_types import media_type
from studio.runtimes.web.preview.source import PLAIN, PageSource

if TYPE_CHECKING:
    from aiohttp import web

    from studio.runtimes.web.preview.dev_site.site import DevSite
    from studio.runtimes.web.preview.egress_proxy import EgressProxy
    from studio.runtimes.web.preview.folder_site import FolderSite


_GAME_ID = re.compile(r"[0-9a-f]{1,63}")  # One label of a host name.
_CODE = ("script", "style", "font", "worker")
_ICON = re.compile(r"(^|/)(favicon|apple-touch-icon)[^/]*\.(ico|png|svg|gif)$", re.IGNORECASE)


async def load_sites() -> None:
    """Import aiohttp and its users, which takes 0.2 s, away from the window's thread."""
    for module in ("hosted_site", "dev_site.site", "egress_proxy"):
        await asyncio.to_thread(importlib.import_module, f"studio.runtimes.web.preview.{module}")


class PreviewServer:
    """A game's server, made with `start`. It reads files off the caller's loop."""

    _site: "FolderSite | DevSite"

    def __init__(
        self, folder: Path, game_id: str, on_missing: Callable[[str], object] | None
    ) -> None:
        self.folder = folder
        self.source = PageSource()
        self.host = f"{game_id}.localhost"
        self.url = f"http://{self.host}/"
        self.key = secrets.token_urlsafe(32)
        self.port: int | None = None
        """The loopback port, or None once closed."""
        self.egress: fence.ProxyAddress | None = None
        """The filtering proxy through which the allowed sites are reached."""
        self.on_missing = on_missing
        """Called on the server's loop with the game-relative path of each 404, favicons aside."""
        self.on_error: Callable[[str, str], object] | None = None
        """Called with the game-relative file, or "", and the text of a dev server's failure.

        Each is told once for each load of the page.
        """
        self.on_fault: Callable[[GameError], object] | None = None
        """The same failures, with the line apart."""
        self.live_updates = True
        """While False, a dev server's hot updates and reloads are dropped."""
        self.reloads = 0
        """How often a dev server has found the loaded page out of date."""
        self.own_files: dict[str, str] = {}
        """Pages and scripts by their paths, which are served ahead of the game's files."""
        self.code_requests = self.code_answers = 0
        """How many scripts, styles and fonts have been asked for, and answered."""
        self._reach: Mapping[int, int] | None = None
        self._told = FirstFew()
        self._dev: DevSite | None = None
        self._own_egress: EgressProxy | None = None
        self._closing: set[asyncio.Task[None]] = set()
        self._runner: web.ServerRunner | None = None

    @classmethod
    async def start(
        cls,
        folder: Path,
        game_id: str,
        on_missing: Callable[[str], object] | None = None,
        *,
        source: PageSource = PLAIN,
        reach: Mapping[int, int] | None = None,
        egress: fence.ProxyAddress | None = None,
    ) -> "PreviewServer":
        """Start serving a folder.

        `reach` gives, for each of `source.ports`, where it answers on our own 127.0.0.1.

        Without `egress`, the server runs a filtering proxy of its own once a site is allowed.
        """
        if not _GAME_ID.fullmatch(game_id):
            raise ValueError(f"A game id is a short lowercase hex string, not {game_id!r}.")
        await load_sites()
        server = cls(await asyncio.to_thread(folder.resolve), game_id, on_missing)
        server.egress = egress
        try:
            server.show(source, reach=reach)
            await server._listen()
        except BaseException:
            await server.close()
            raise
        return server

    @property
    def start_url(self) -> str:
        if self.source.on_disk:
            return self.source.on_disk
        if self.source.hosted and self.source.isolated:
            return f"http://{self.host}{fence.FRAMING_PATH}"
        if self.source.hosted:
            return f"http://{self.host}:{fence.FRAMING_PORT}/"
        return self.url + quote(self.source.page.lstrip("/"), errors="surrogateescape")

    def show(
        self, source: PageSource, folder: Path | None = None, reach: Mapping[int, int] | None = None
    ) -> None:
        """Serve another source from now on, at the same origin.

        None keeps the folder, and the `reach`: a port of the sandbox never becomes one of ours.
        """
        from studio.runtimes.web.preview.dev_site.site import DevSite
        from studio.runtimes.web.preview.folder_site import FolderSite
        from studio.runtimes.web.preview.hosted_site import HostedSite

        reach = self._reach if reach is None else dict(reach)
        if reach is not None and not reach.keys() >= set(source.ports):
            raise ValueError(f"`reach` must name each of the ports {source.ports}.")
        if source.hosted and source.ports:
            raise ValueError("A games site runs no dev server.")
        folder = folder.resolve() if folder else self.folder
        self._allow(source.sites)
        was = (replace(self.source, sites=source.sites), self.folder, self._reach)
        self.source, self.folder, self._reach = source, folder, reach
        if self._dev and was == (source, folder, reach):
            return  # Only the sites have changed, so the page keeps its sockets.
        self._drop_dev_site()
        if source.ports:
            self._site = self._dev = DevSite(self, folder, source, reach)
        elif source.hosted:
            self._site = HostedSite(folder, source.page, self.url, self.note_missing)
        else:
            self._site = FolderSite(folder, source.page, self.note_missing)
        if isinstance(self._site, FolderSite):
            self._site.headers = self.isolation_headers

    @property
    def isolation_headers(self) -> dict[str, str]:
        """Those that the game's own server does not send by itself."""
        return isolation.HEADERS if self.source.isolated else {}

    async def close(self) -> None:
        """Stop listening and drop transfers under way. Safe to call twice."""
        runner, self._runner, self.port = self._runner, None, None
        egress, self._own_egress, self.egress = self._own_egress, None, None
        if runner is not None:
            await runner.cleanup()
        if egress is not None:
            await asyncio.to_thread(egress.close)
        self._drop_dev_site()
        await asyncio.gather(*self._closing)

    async def answer(self, request: "web.BaseRequest") -> "web.StreamResponse":
        """Answer a request that the caller has admitted by a key of its own."""
        return await self._site.answer(request)

    def file_of(self, url: str) -> str:
        """Return the game-relative file that a URL of this game names, or else the URL."""
        if fence.is_own(url, self.host, self.source):
            return self._site.file_of(urlsplit(url).path or "/")
        if self.source.on_disk and url.startswith("file:"):
            return unquote(url).removeprefix(f"{unquote(self.source.on_disk).rpartition('/')[0]}/")
        return self._dev.module_of(url) if self._dev and url.startswith("webpack") else url

    async def place_of(self, url: str, line: int) -> tuple[str, int]:
        """Find the game's file and line behind a script's, through any source map."""
        mapped = await self._dev.place_of(url, line) if self._dev and line > 0 else None
        return mapped or (self.file_of(url), line)

    async def check_page(self) -> GameError | None:
        """Wait until a dev server has the entry page, or say why it has not."""
        return await self._dev.check_page(self.start_url) if self._dev else None

    def has(self, url: str) -> bool:
        """Whether a URL of this game leads to something, as far as can be told without asking."""
        return fence.is_page_on_disk(url, self.source) or self._site.has(urlsplit(url).path or "/")

    def _allow(self, sites: tuple[str, ...]) -> None:
        from studio.runtimes.web.preview.egress_proxy import EgressProxy

        if sites and self.egress is None:
            self._own_egress = EgressProxy()
            self.egress = self._own_egress.address
        if self._own_egress is not None:
            self._own_egress.allow(sites)

    def _drop_dev_site(self) -> None:
        dev, self._dev = self._dev, None
        if dev is not None:
            task = asyncio.create_task(dev.close())
            self._closing.add(task)
            task.add_done_callback(self._closing.discard)

    async def _answer_page(self, request: "web.BaseRequest") -> "web.StreamResponse":
        from aiohttp import web

        if (text := self.own_files.get(request.path)) is not None:
            kind = media_type(request.path + "index.html" * request.path.endswith("/"))
            # A page with other isolation headers than the game's would be cut off from it.
            headers = self.isolation_headers | (self._dev.isolation_headers if self._dev else {})
            headers |= {"Content-Type": kind, "Cache-Control": "no-store"}
            if self.source.on_disk:  # The checks are then of another origin than their window.
                headers["Access-Control-Allow-Origin"] = "*"
            return web.Response(body=text.encode(), headers=headers)
        is_code = request.headers.get("Sec-Fetch-Dest") in _CODE
        self.code_requests += is_code
        try:
            return await self._site.answer(request)
        finally:
            self.code_answers += is_code

    async def _listen(self) -> None:
        from aiohttp import web

        async def admit(request: web.BaseRequest) -> web.StreamResponse:
            key = request.headers.get(fence.KEY_HEADER, "")
            if (
                request.headers.get("Host") in fence.own_names(self.host, self.source)
                and key.isascii()
                and secrets.compare_digest(key, self.key)
            ):
                if request.headers.get("Sec-Fetch-Dest") == "document":
                    self._told.clear()
                return await self._answer_page(request)
            return web.Response(status=403, text="Only the studio's preview may load this game.")

        # A paused video holds its response open for good, so closing does not wait for any.
        self._runner = web.ServerRunner(
            web.Server(admit, access_log=None, handler_cancellation=True), shutdown_timeout=0.01
        )
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.port = self._runner.addresses[0][1]

    def note_missing(self, path: str) -> None:
        if self.on_missing is not None and not _ICON.search(path):
            self.on_missing(path)

    def note_fault(self, fault: GameError) -> None:
        if self.on_fault is not None:
            self.on_fault(fault)
        if self.on_error is not None and self._told.passes(fault):
            line = f"Line {fault.line}: " if fault.line else ""
            self.on_error(fault.file, line + fault.message)
