"""A dev server of the tests' own, with the habits of Vite, webpack and Parcel."""

import base64
import json
import socket

from aiohttp import web

from studio.runtimes.web.preview.media_types import media_type

VITE_ERROR = {
    "message": "\x1b[31mUnexpected token\x1b[0m\n ╭─[ src/bad.ts:3:9 ]",
    "id": "src/bad.ts",
}


def mapped(script: str, source: str, mappings: str) -> str:
    data = base64.b64encode(json.dumps({"sources": [source], "mappings": mappings}).encode())
    return f"{script}\n//# sourceMappingURL=data:application/json;base64,{data.decode()}"


class DevServer:
    """Serves `files` by path, or calls them. Any other path gets `page`. A socket echoes."""

    def __init__(self, page: str = "<h1>Game</h1>", listener: socket.socket | None = None) -> None:
        self.page, self.files = page, {}
        self.greetings: dict[str, list[dict]] = {}
        self.requests: list[web.BaseRequest] = []
        self.sockets: dict[str, web.WebSocketResponse] = {}
        self._listener = listener or socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self._runner = web.ServerRunner(web.Server(self._answer), shutdown_timeout=0.01)

    async def __aenter__(self) -> "DevServer":
        await self._runner.setup()
        await web.SockSite(self._runner, self._listener).start()
        return self

    async def __aexit__(self, *_) -> None:
        if self._runner.sites:
            await self._runner.cleanup()

    async def _answer(self, request: web.BaseRequest) -> web.StreamResponse:
        self.requests.append(request)
        found = self.files.get(request.path)
        if found is None and request.headers.get("Upgrade"):
            return await self._echo(request)
        if found is None:
            return web.Response(text=self.page, content_type="text/html")
        if callable(found):
            return await found(request)
        kind = media_type(request.path.replace(".ts", ".js"))
        return web.Response(text=found, content_type=kind)

    async def _echo(self, request: web.BaseRequest) -> web.StreamResponse:
        peer = web.WebSocketResponse(protocols=["vite-hmr", "chess"])
        await peer.prepare(request)
        for message in self.greetings.get(request.path, ()):
            await peer.send_json(message)
        self.sockets[request.path] = peer
        async for message in peer:
            await (peer.send_str if isinstance(message.data, str) else peer.send_bytes)(
                message.data
            )
        return peer


def replying(status: int, text: str = "", **more):
    async def reply(_):
        return web.Response(status=status, text=text, **more)

    return reply
