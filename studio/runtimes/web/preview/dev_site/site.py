"""Answers a page's requests from its dev server, and notices what that server gets wrong."""

import asyncio
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Protocol
from urllib.parse import unquote, urljoin, urlsplit

from aiohttp import ClientError, ClientResponse, web

from studio.base.records.playtest import GameError
from studio.base.text import json_object
from studio.runtimes.web.preview import fence
from studio.runtimes.web.preview.dev_site import compile_errors, sockets, source_maps
from studio.runtimes.web.preview.dev_site.file_names import FileNames
from studio.runtimes.web.preview.dev_site.script_cache import Script, ScriptCache
from studio.runtimes.web.preview.dev_site.updates import UpdateWatcher
from studio.runtimes.web.preview.dev_site.upstream import DevServerClient, end_to_end, read_start
from studio.runtimes.web.preview.folder_site import NEVER_CACHE
from studio.runtimes.web.preview.source import PageSource

ANSWER_SECONDS = 60  # For a page or a script. webpack answers only once it has compiled.
MAX_ERROR_BYTES = 256 * 1024
MAX_SCRIPT_BYTES = 32 << 20  # Of a script or a source map that is read to place an error.

_PAGES = ("document", "iframe", "frame")
_CODE = ("script", "style", "worker", "sharedworker", "serviceworker", "audioworklet")
_NAMES_A_FILE = re.compile(r"\.(?!x?html?$|php$)\w{1,8}$", re.IGNORECASE)
_ISOLATION = ("Cross-Origin-Opener-Policy", "Cross-Origin-Embedder-Policy")
_OURS = ("cache-control", "access-control-allow-origin", "access-control-allow-credentials")

# Dev servers hand out .env and .npmrc, which a plain game's page never gets. Tools' folders pass.
_HIDDEN = re.compile(
    r"^(?!(?!.*\.\.[/\\]).*/(?:node_modules|\.yarn|\.svelte-kit|\.nuxt|\.astro)/).*[/\\]\.",
    re.DOTALL,
)


class DevSiteOwner(Protocol):
    host: str
    live_updates: bool
    reloads: int

    @property
    def isolation_headers(self) -> Mapping[str, str]: ...

    def note_missing(self, path: str) -> None: ...

    def note_fault(self, fault: GameError) -> None: ...


class DevSite:
    def __init__(
        self, owner: DevSiteOwner, folder: Path, source: PageSource, reach: Mapping[int, int] | None
    ) -> None:
        self._owner, self._source = owner, source
        self._file_names = FileNames(folder, source)
        self._upstream = DevServerClient(reach)
        self._scripts = ScriptCache()
        self._is_parcel = False
        self._own_path = f"{folder.as_posix()}/"
        self._needs_reload = False
        self.isolation_headers: dict[str, str] = {}
        """Those of the entry page, once `check_page` has seen it."""

    async def close(self) -> None:
        await self._upstream.client.close()

    def file_of(self, path: str) -> str:
        return self._file_names.of_path(path)

    def module_of(self, name: str) -> str:
        return self._file_names.of_module(name)

    def has(self, path: str) -> bool:
        return True  # Only the dev server knows.

    async def answer(self, request: web.BaseRequest) -> web.StreamResponse:
        port = self._port(request.headers["Host"])
        if request.headers.get("Upgrade", "").lower() == "websocket":
            return await self._carry_socket(request, port)
        if _HIDDEN.search(unquote(request.rel_url.raw_path).replace(self._own_path, "/")):
            return _plain(404, "The game has no such file.")
        is_needed = request.headers.get("Sec-Fetch-Dest") in _PAGES + _CODE
        address = f"{port}{request.rel_url.raw_path_qs}"
        is_script = request.headers.get("Sec-Fetch-Dest") == "script"
        headers = self._upstream.headers(request, port)
        if kept := self._scripts.get(address) if is_script else None:
            headers.append(("If-None-Match", kept.etag))
        try:
            async with asyncio.timeout(ANSWER_SECONDS if is_needed else None):
                reply = await self._upstream.client.request(
                    request.method,
                    self._upstream.url(port, request.rel_url.raw_path_qs),
                    headers=headers,
                    data=request.content if request.body_exists else None,
                    allow_redirects=False,
                )
            async with reply:
                if kept and reply.status == 304:
                    return self._from_cache(request, kept)
                if (other := await self._replacement(request, reply)) is not None:
                    return other
                if is_script and (script := await self._scripts.take(address, reply)):
                    return self._from_cache(request, script)
                return await self._pass_on(request, reply)
        except (ClientError, OSError) as error:
            how = "in time" if isinstance(error, TimeoutError) else "and may have stopped"
            text = f"The game's dev server does not answer {how}."
            if is_needed:
                self._owner.note_fault(GameError(text, "", 0))
            return _plain(502, text)

    async def check_page(self, url: str) -> GameError | None:
        """Wait for the first page, and say why there is none if so."""
        port = self._source.ports[0]
        headers = {"Host": f"localhost:{port}", "Accept": "text/html"}
        near = self._upstream.url(port, path := urlsplit(url).path)
        try:
            async with (
                asyncio.timeout(ANSWER_SECONDS),
                self._upstream.client.get(near, headers=headers, allow_redirects=False) as reply,
            ):
                self.isolation_headers = {
                    name: reply.headers[name] for name in _ISOLATION if name in reply.headers
                }
                if 400 <= reply.status < 500:
                    text = f"The dev server has no page at {path}: it answered {reply.status}."
                    return GameError(text, "", 0)
        except (ClientError, OSError):
            return GameError(f"The game's dev server does not answer on port {port}.", "", 0)
        return None

    async def place_of(self, url: str, line: int) -> tuple[str, int] | None:
        """Find the file and line that the script's source map gives, if it has one."""
        address = await asyncio.to_thread(source_maps.map_address, await self._read(url))
        try:
            if address.startswith("data:"):
                text = await asyncio.to_thread(source_maps.inline_map, address)
            else:
                text = await self._read(urljoin(url, address)) if address else ""
            place = await asyncio.to_thread(source_maps.original_place, text, line)
            if place is None:
                return None
            if place[0].startswith(("/", "webpack")):
                return self.module_of(place[0]), place[1]
            return self.file_of(urlsplit(urljoin(url, place[0])).path), place[1]
        except ValueError:  # The script named something that is no address.
            return None

    async def _read(self, url: str) -> str:
        if not fence.is_own(url, self._owner.host, self._source):
            return ""
        parts = urlsplit(url)
        port = self._port(parts.netloc)
        near = self._upstream.url(port, f"{parts.path}?{parts.query}".removesuffix("?"))
        headers = {"Host": f"localhost:{port}"}
        try:
            async with (
                asyncio.timeout(5),
                self._upstream.client.get(near, headers=headers, allow_redirects=False) as reply,
            ):
                return await read_start(reply, MAX_SCRIPT_BYTES)
        except (ClientError, OSError, RuntimeError):  # The last, if this site has been closed.
            return ""

    def _port(self, name: str) -> int:
        return fence.own_names(self._owner.host, self._source)[name]

    def _leads_outside(self, location: str) -> bool:
        """Whether a redirect leaves the game, read as loosely as a browser reads it."""
        plain = re.sub(r"[\0- ]", "", location).replace("\\", "/")
        if found := re.match(r"(?i)(?:[a-z][a-z0-9+.-]*:/*|//+)([^/?#]*)", plain):
            return not fence.is_own(f"http://{found[1]}/", self._owner.host, self._source)
        return False

    async def _replacement(
        self, request: web.BaseRequest, reply: ClientResponse
    ) -> web.Response | None:
        """Note what is wrong with a reply, and give another if the page should not get it."""
        path, kind = request.rel_url.raw_path, request.headers.get("Sec-Fetch-Dest", "empty")
        if kind == "document":
            self._needs_reload = False
        if 300 <= reply.status < 400 and self._leads_outside(reply.headers.get("Location", "")):
            # Qt can send a redirect on, with our key, before its interceptor has blocked it.
            text = "The dev server redirects this to an outside site, which is never followed."
            self._owner.note_fault(GameError(text, await asyncio.to_thread(self.file_of, path), 0))
            return _plain(403, text)
        is_html = reply.status == 200 and reply.content_type == "text/html"
        wants_file = bool(_NAMES_A_FILE.search(path)) if kind == "empty" else kind not in _PAGES
        # A server for single-page apps answers with its page for any file that it lacks.
        is_stand_in = is_html and wants_file and kind not in ("embed", "object")
        if request.method in ("GET", "HEAD") and (reply.status == 404 or is_stand_in):
            self._owner.note_missing(await asyncio.to_thread(self.file_of, path))
            if is_stand_in or kind in _PAGES:
                return _plain(404, "The game has no such file.")
        elif reply.status == 504 and "Optimize Dep" in (reply.reason or ""):
            self._needs_reload = True  # Vite has packed the packages anew, and will reload.
            self._owner.reloads += 1
        elif reply.status >= 500 and kind in _PAGES + _CODE:
            async with asyncio.timeout(ANSWER_SECONDS):
                body = await read_start(reply, MAX_ERROR_BYTES)
            file = await asyncio.to_thread(self.file_of, path)
            fault = compile_errors.fault_in_response(reply.status, body, file, self._file_names)
            self._owner.note_fault(fault)
            return _plain(reply.status, f"{fault.file}\n{fault.message}".strip())
        return None

    def _from_cache(self, request: web.BaseRequest, script: Script) -> web.StreamResponse:
        return self._with_headers(web.Response(body=script.body), request, script.headers)

    def _with_headers(
        self,
        response: web.StreamResponse,
        request: web.BaseRequest,
        headers: Iterable[tuple[str, str]],
    ) -> web.StreamResponse:
        """Give a response the dev server's headers, but for those that the studio decides."""
        response.headers.update(NEVER_CACHE)
        for name, value in headers:
            if name.lower() == "location":
                response.headers[name] = self._redirected(value, request.headers["Host"])
            elif name.lower() not in _OURS:
                response.headers.add(name, value)
        for name, value in self._owner.isolation_headers.items():
            response.headers.setdefault(name, value)
        if (origin := request.headers.get("Origin")) == f"http://{self._owner.host}":
            response.headers["Access-Control-Allow-Origin"] = origin
            response.headers["Access-Control-Allow-Credentials"] = "true"
        return response

    async def _pass_on(self, request: web.BaseRequest, reply: ClientResponse) -> web.StreamResponse:
        response = web.StreamResponse(status=reply.status)
        self._with_headers(response, request, end_to_end(reply.headers))
        is_script = request.headers.get("Sec-Fetch-Dest") == "script"
        try:
            await response.prepare(request)
            async for chunk in reply.content.iter_any():
                self._is_parcel |= is_script and b"parcelRequire" in chunk
                await response.write(chunk)
        except (ClientError, OSError):
            if request.transport is not None:
                request.transport.close()  # Or half a file would pass for a whole one.
        return response

    def _redirected(self, location: str, asked: str) -> str:
        """Rewrite an address of the dev server to the one that the page knows it by."""
        if not fence.is_own(location, self._owner.host, self._source):
            return location
        parts = urlsplit(location)
        is_same = self._port(parts.netloc) == self._port(asked)
        return parts._replace(netloc=asked).geturl() if is_same else location

    async def _carry_socket(self, request: web.BaseRequest, port: int) -> web.StreamResponse:
        offered = request.headers.get("Sec-WebSocket-Protocol", "").replace(",", " ").split()
        try:
            async with asyncio.timeout(ANSWER_SECONDS):
                server = await self._upstream.client.ws_connect(
                    self._upstream.url(port, request.rel_url.raw_path_qs),
                    protocols=offered,
                    headers=self._upstream.headers(request, port),
                    max_msg_size=sockets.MAX_MESSAGE_BYTES,
                )
        except (ClientError, OSError):
            return _plain(502, "The dev server did not take the WebSocket.")
        watcher = UpdateWatcher(offered, self._is_parcel and request.rel_url.raw_path == "/")
        async with server:
            page = web.WebSocketResponse(
                protocols=[server.protocol] if server.protocol else (),
                compress=False,
                max_msg_size=sockets.MAX_MESSAGE_BYTES,
            )
            await page.prepare(request)
            await sockets.carry(
                page,
                server,
                passes=lambda text: self._passes(watcher, text),
                # A dev server's client reloads the page when it finds its server again.
                may_end=lambda: self._owner.live_updates or not watcher.carries_updates,
            )
        return page

    def _passes(self, watcher: UpdateWatcher, text: str) -> bool:
        if watcher.is_the_games or not watcher.is_change(message := json_object(text)):
            return True
        for fault in compile_errors.faults_in_message(message, self._file_names):
            self._owner.note_fault(fault)
        if message["type"] == "full-reload":
            self._owner.reloads += 1
            return self._owner.live_updates or self._needs_reload
        return self._owner.live_updates


def _plain(status: int, text: str) -> web.Response:
    return web.Response(status=status, text=text, headers=NEVER_CACHE)
