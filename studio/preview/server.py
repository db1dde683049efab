"""Serves one game on loopback.

A game's origin is `http://<game id>.localhost`. It names no port, so it is the same after every
restart and the game's saves last; the fence's proxy carries it to whichever port is ours today.
A request is answered only if it names that host and carries this server's random key.
"""

import asyncio
import importlib
import re
import secrets
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

from studio.preview.fence import KEY_HEADER
from studio.preview.files import find_page, page_in

if TYPE_CHECKING:
    from aiohttp import web

    Handler = Callable[[web.BaseRequest], Awaitable[web.StreamResponse]]

__all__ = ["PreviewServer", "find_page"]

_GAME_ID = re.compile(r"[0-9a-f]{1,63}")  # One label of a host name.
_ICON = re.compile(r"(^|/)(favicon|apple-touch-icon)[^/]*\.(ico|png|svg|gif)$", re.IGNORECASE)


class PreviewServer:
    """Make one with `start`. It runs on the caller's loop and reads files on other threads."""

    def __init__(
        self, folder: Path, game_id: str, on_missing: Callable[[str], object] | None
    ) -> None:
        self.folder = folder
        self.host = f"{game_id}.localhost"
        self.url = f"http://{self.host}/"
        self.key = secrets.token_urlsafe(32)
        self.port: int | None = None
        """The loopback port, or None once closed."""
        self.on_missing = on_missing
        """Called on the server's loop with the game-relative path of each 404, favicons aside."""
        self._runner: web.ServerRunner | None = None

    @classmethod
    async def start(
        cls, folder: Path, game_id: str, on_missing: Callable[[str], object] | None = None
    ) -> "PreviewServer":
        if not _GAME_ID.fullmatch(game_id):
            raise ValueError(f"A game id is a short lowercase hex string, not {game_id!r}.")
        # aiohttp takes 0.2 s to import, which would be felt on the window's thread.
        await asyncio.to_thread(importlib.import_module, "studio.preview.folder_site")
        from studio.preview.folder_site import FolderSite

        server = cls(await asyncio.to_thread(folder.resolve), game_id, on_missing)
        await server._listen(FolderSite(server.folder, server._note_missing).answer)
        return server

    async def close(self) -> None:
        """Stops listening and drops transfers under way. Safe to call twice."""
        runner, self._runner, self.port = self._runner, None, None
        if runner is not None:
            await runner.cleanup()

    def file_of(self, url: str) -> str:
        """The game-relative file that a URL of this game names. Any other URL is kept as it is."""
        if not url.startswith(self.url):
            return url
        path = unquote(urlsplit(url).path).lstrip("/")
        if not path or path.endswith("/"):
            path += page_in(self.folder, [name for name in path.split("/") if name]) or ""
        return path

    async def _listen(self, answer: "Handler") -> None:
        from aiohttp import web

        async def admit(request: web.BaseRequest) -> web.StreamResponse:
            key = request.headers.get(KEY_HEADER, "")
            if (
                request.headers.get("Host") == self.host
                and key.isascii()
                and secrets.compare_digest(key, self.key)
            ):
                return await answer(request)
            return web.Response(status=403, text="Only the studio's preview may load this game.")

        # A paused video holds its response open for good, so closing does not wait for any.
        self._runner = web.ServerRunner(
            web.Server(admit, access_log=None, handler_cancellation=True), shutdown_timeout=0.01
        )
        try:
            await self._runner.setup()
            await web.TCPSite(self._runner, "127.0.0.1", 0).start()
            self.port = self._runner.addresses[0][1]
        except BaseException:
            await self.close()
            raise

    def _note_missing(self, path: str) -> None:
        if self.on_missing is not None and not _ICON.search(path):
            self.on_missing(path)
