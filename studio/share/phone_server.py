"""Serves the files of an export to the local network.

Invariants:
- It listens on one private address of this computer.
- A request without the secret in its path gets an empty 404, and causes nothing.
- Only the files that the export lists are served.
- What a phone reports is passed on as a few short lines, and never with the secret.
"""

import asyncio
import ipaddress
import logging
import re
import secrets
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote, unquote

from aiohttp import web

from studio.base.errors import StudioError
from studio.base.rate_limit import FirstFew
from studio.base.text import encoding_of, without_escapes
from studio.runtimes.export_result import Prepared
from studio.runtimes.web.preview.folder_site import NEVER_CACHE, FolderSite

MAX_REPORT_BYTES = 4096
MAX_REPORT_TEXT = 500

_OWN = ".studio/"  # An export holds no hidden file, so no game has this folder.
_SCRIPT = Path(__file__).with_name("phone_page.js")
# A script before the doctype would put the page in quirks mode.
_OPENING = re.compile(rb"(?:\xef\xbb\xbf)?(?:(?:\s|<!--.*?-->)*+<!doctype[^>]*>)?", re.I | re.S)
# Or the address would go to each outside site that the game loads from.
_PAGE_HEADERS = {"Referrer-Policy": "no-referrer", **NEVER_CACHE}

_silent = logging.Logger("phone", logging.CRITICAL + 1)  # A stranger must not fill the log.


class PhoneServer:
    def __init__(self, on_report: Callable[[str], object], on_poll: Callable[[], object]) -> None:
        """`on_poll` is called each time that a phone asks for the present version."""
        self._on_report, self._on_poll = on_report, on_poll
        self._secret = secrets.token_urlsafe(16)
        self._told = FirstFew()
        self._runner: web.ServerRunner | None = None
        self._folder, self._files, self._version = Path(), frozenset[str](), 0

    def serve(self, site: Prepared) -> None:
        """Serve these files from now on. Open pages reload."""
        self._folder, self._files = site.folder, frozenset(site.files)
        self._version += 1
        self._told.clear()

    async def listen(self, host: str) -> str:
        """Start listening on an address of this computer, and return the game's address."""
        if not (ip := ipaddress.IPv4Address(host)).is_private or ip.is_unspecified:
            message = f"{host} is not an address on a home or office network."
            raise StudioError(message, "Connect this computer to your Wi-Fi.", code="no_network")
        server = web.Server(self._answer, access_log=None, logger=_silent, auto_decompress=False)
        self._runner = web.ServerRunner(server, shutdown_timeout=0.1)
        await self._runner.setup()
        try:
            await web.TCPSite(self._runner, host, 0).start()
        except OSError:
            message = f"This computer no longer has the address {host}."
            raise StudioError(message, "Check its Wi-Fi.", code="no_network") from None
        return f"http://{host}:{self._runner.addresses[0][1]}/{self._secret}/"

    async def close(self) -> None:
        self._files = frozenset()
        runner, self._runner = self._runner, None
        if runner:
            await runner.cleanup()

    async def _answer(self, request: web.BaseRequest) -> web.StreamResponse:
        secret, slash, rest = request.rel_url.raw_path[1:].partition("/")
        if not secrets.compare_digest(secret.encode(errors="replace"), self._secret.encode()):
            nothing = web.Response(status=404)
            nothing.force_close()
            return nothing
        if not slash:
            return web.Response(status=307, headers={"Location": f"/{self._secret}/"})
        name = unquote(rest) or "index.html"
        if (request.method, name) == ("POST", f"{_OWN}error"):
            self._report((await request.content.read(MAX_REPORT_BYTES)).decode(errors="replace"))
            return web.Response(status=204)
        if request.method not in ("GET", "HEAD"):
            return web.Response(status=405, headers={"Allow": "GET, HEAD"})
        if name == f"{_OWN}version":
            self._on_poll()
            return web.Response(text=str(self._version), headers=NEVER_CACHE)
        if name == f"{_OWN}phone.js":
            script = await asyncio.to_thread(_SCRIPT.read_bytes)
            return web.Response(body=script, content_type="text/javascript", headers=NEVER_CACHE)
        if name not in self._files:
            self._report(f"Missing file: {name}")
            return web.Response(status=404, headers=NEVER_CACHE)
        if name.lower().endswith((".html", ".htm")) and _is_navigation(request):
            return await self._page(name)
        files = FolderSite(self._folder, "", lambda path: None)
        return await files.answer(request.clone(rel_url=f"/{quote(name)}"))

    async def _page(self, name: str) -> web.Response:
        tag = f'<script src="/{self._secret}/{_OWN}phone.js" data-version="{self._version}">'
        page = await asyncio.to_thread((self._folder / name).read_bytes)
        if encoding_of(page).startswith("utf-8") and (opening := _OPENING.match(page)):
            page = opening[0] + f"{tag}</script>".encode() + page[opening.end() :]
        return web.Response(body=page, content_type="text/html", headers=_PAGE_HEADERS)

    def _report(self, text: str) -> None:
        line = " ".join(without_escapes(text).split()).replace(self._secret, "…")[:MAX_REPORT_TEXT]
        if line and self._told.passes(line):
            self._on_report(line)


def _is_navigation(request: web.BaseRequest) -> bool:
    """Whether the browser will show the page. One that the game fetches as data is left alone."""
    return "text/html" in request.headers.get("Accept", "")
