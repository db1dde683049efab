"""Lets the creator's own browser play a game, as fenced as headers can make it.

- The server listens on loopback, under a random host name that is its only key. The name is the
  game's alone, so the game sees no cookies or storage of other local programs.
- The game runs only inside a sandboxed frame of our page: it cannot open a window, download a
  file or go to another address.
- Each answer carries a content security policy that names the game and its allowed sites. Service
  workers are refused, since they could answer without it.

No header stops WebRTC or a name lookup, so a determined game can still send data out.
"""

import html
import secrets
from urllib.parse import urlsplit

from aiohttp import web

from studio.games.access.sites import allowed_targets
from studio.runtimes.web.preview.server import PreviewServer

_MAY = (
    "allow-scripts allow-same-origin allow-pointer-lock allow-modals allow-forms "
    "allow-orientation-lock"
)
_NO_DEVICES = ("camera", "microphone", "geolocation", "display-capture", "usb", "serial", "hid")
_ALWAYS = {
    "Referrer-Policy": "no-referrer",
    "X-DNS-Prefetch-Control": "off",
    "Permissions-Policy": ", ".join(f"{device}=()" for device in _NO_DEVICES),
}
_FRAME = """<!doctype html><meta charset="utf-8"><title>{title}</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<iframe src="{address}" sandbox="{may}" allow="autoplay; fullscreen; gamepad" onload="this.focus()"
 style="position: fixed; inset: 0; width: 100%; height: 100%; border: 0"></iframe>"""


class ExternalBrowserServer:
    def __init__(self, server: PreviewServer, title: str) -> None:
        self._server, self._title = server, title
        self._host = self._game_host = ""
        app = web.Application()
        app.router.add_route("*", "/{path:.*}", self._answer)
        app.on_response_prepare.append(self._add_fence)
        self._runner = web.AppRunner(
            app, access_log=None, handler_cancellation=True, shutdown_timeout=0.01
        )

    async def open(self) -> str:
        """Start listening, and return the address, which works until `close`."""
        if not self._host:
            await self._runner.setup()
            await web.TCPSite(self._runner, "127.0.0.1", 0).start()
            self._host = f"{secrets.token_hex(16)}.localhost:{self._runner.addresses[0][1]}"
            self._game_host = f"game.{self._host}"
        return f"http://{self._host}/"

    async def close(self) -> None:
        await self._runner.cleanup()

    async def _answer(self, request: web.Request) -> web.StreamResponse:
        headers, own = request.headers, f"http://{self._game_host}"
        if _is(headers.get("Host", ""), self._host):
            address = own + urlsplit(self._server.start_url).path
            page = _FRAME.format(title=html.escape(self._title), address=address, may=_MAY)
            return web.Response(text=page, content_type="text/html")
        if (
            _is(headers.get("Host", ""), self._game_host)
            and headers.get("Origin", own) in (own, "null")
            and headers.get("Sec-Fetch-Site") != "cross-site"
            and headers.get("Sec-Fetch-Dest") != "document"
            and "Service-Worker" not in headers
        ):
            inward = headers.copy()
            inward["Host"] = self._server.host
            return await self._server.answer(request.clone(headers=inward))
        return web.Response(status=403, text="Open this game from the studio.")

    async def _add_fence(self, request: web.Request, response: web.StreamResponse) -> None:
        headers = response.headers
        headers.update(_ALWAYS)
        # A dev server's own could name an address to send reports to.
        for name in (
            "Content-Security-Policy-Report-Only",
            "Reporting-Endpoints",
            "Report-To",
            "NEL",
        ):
            headers.popall(name, None)
        if "Location" in headers:
            inside = f"http://{self._server.host}/"
            headers["Location"] = headers["Location"].replace(inside, f"http://{self._game_host}/")
        if request.headers.get("Host") == self._host:
            policy = f"frame-src http://{self._game_host}; frame-ancestors 'none'"
        elif response.status == 403:
            policy = "default-src 'none'"  # It must not give the name away.
        else:
            policy = self._game_policy()
        headers["Content-Security-Policy"] = policy

    def _game_policy(self) -> str:
        sites = sorted(
            f"{scheme}://{target}"
            for target in allowed_targets(self._server.source.sites)
            for scheme in ("http", "https", "ws", "wss")
        )
        own = f"'self' ws://{self._game_host} data: blob: 'unsafe-inline' 'unsafe-eval'"
        return (
            f"default-src {' '.join([own, *sites])}; form-action 'self'; sandbox {_MAY}; "
            f"frame-ancestors 'self' http://{self._host}"
        )


def _is(given: str, secret: str) -> bool:
    return given.isascii() and secrets.compare_digest(given, secret)
