"""A game in the creator's own browser, which has none of the studio's fence."""

import asyncio
import os
import sys
from contextlib import asynccontextmanager
from pathlib import Path
from urllib.parse import urlsplit

import aiohttp
from aiohttp import web
from aiohttp.test_utils import TestServer

from studio.runtimes.web.preview.external_browser import ExternalBrowserServer
from studio.runtimes.web.preview.server import PreviewServer
from studio.runtimes.web.preview.source import PageSource
from tests.support.machine import put
from tests.support.waiting import until

TRIES = """<script>
const out = 'OUTSIDE' + (parent == window ? 'free/' : 'fenced/');
const settled = (tag, way) => new Promise(done => document.documentElement.append(
  Object.assign(document.createElement(tag), {src: out + way, onload: done, onerror: done})));
Promise.allSettled([
  fetch(out + 'fetch'), settled('img', 'image'), settled('script', 'script'),
  settled('iframe', 'frame'),
  new Promise(done => new WebSocket(out.replace('http', 'ws') + 'socket').onerror = done),
]).then(async () => {
  const worker = await navigator.serviceWorker.register('worker.js').then(() => 'on', () => 'off');
  localStorage.best = 7;
  await fetch(`played-with-worker-${worker}`);
  try { top.location = out + 'link' } catch { location = out + 'link' }
});
</script>"""


@asynccontextmanager
async def open_external(folder, missing=None, **options):
    server = await PreviewServer.start(folder, "a1", missing, **options)
    external = ExternalBrowserServer(server, "</title><b>Fox")
    try:
        yield await external.open()
    finally:
        await external.close()
        await server.close()


@asynccontextmanager
async def plain_browser(url):
    flags = {"QTWEBENGINE_CHROMIUM_FLAGS": "--disable-gpu"}
    program = Path(__file__).with_name("unfenced_view.py")
    process = await asyncio.create_subprocess_exec(
        sys.executable, program, url, env=os.environ | flags
    )
    try:
        yield
    finally:
        process.kill()
        await process.wait()


async def test_a_game_plays_in_a_plain_browser_and_reaches_nothing_else(qtbot, tmp_path):
    reached, missing = set(), []

    async def note(request):
        reached.add(request.path)
        return web.Response()

    outside = web.Application()
    outside.router.add_static("/control", tmp_path)
    outside.router.add_get("/{way:(free|fenced)/.*}", note)
    async with TestServer(outside) as other, open_external(tmp_path, missing.append) as address:
        put(tmp_path / "index.html", TRIES.replace("OUTSIDE", str(other.make_url("/"))))
        put(tmp_path / "worker.js", "")
        async with plain_browser(address):
            await until(lambda: missing, seconds=60)
            # The control starts later, so the fenced game has had at least as long as it needs.
            async with plain_browser(str(other.make_url("/control/index.html"))):
                await until(lambda: "/free/link" in reached, seconds=60)
    assert missing == ["played-with-worker-off"]
    ways = ("fetch", "image", "script", "frame", "socket", "link")
    assert reached == {f"/free/{way}" for way in ways}


async def test_only_the_games_own_frame_is_let_in_and_a_dev_server_is_fenced_too(tmp_path):
    async def serve(request):
        if request.path == "/socket":
            await (socket := web.WebSocketResponse()).prepare(request)
            await socket.send_str("update")
            return socket
        if request.path == "/old":
            raise web.HTTPFound("http://localhost:5173/new")
        return web.Response(text="game", headers={"Content-Security-Policy": "default-src *"})

    dev = web.Application()
    dev.router.add_get("/{path:.*}", serve)
    source = PageSource(ports=(5173,), sites=("fonts.example.com:443", "a.com; script-src *"))
    async with (
        TestServer(dev) as upstream,
        open_external(tmp_path, source=source, reach={5173: upstream.port}) as address,
        aiohttp.ClientSession(f"http://127.0.0.1:{urlsplit(address).port}") as client,
    ):
        host = urlsplit(address).netloc
        own = {"Host": f"game.{host}"}

        async def get(headers, path="/"):
            async with client.get(path, headers=headers, allow_redirects=False) as answer:
                return answer.status, await answer.text(), answer.headers

        assert "&lt;/title&gt;&lt;b&gt;Fox" in (await get({"Host": host}))[1]
        status, text, headers = await get(own)
        [policy] = headers.getall("Content-Security-Policy")
        assert (status, text, "*" in policy) == (200, "game", False)
        assert "https://fonts.example.com:443" in policy
        assert (await get(own, "/old"))[2]["Location"] == f"http://game.{host}/new"
        async with client.ws_connect("/socket", headers=own) as socket:
            assert await socket.receive_str() == "update"
        for refused in (
            {},
            {"Host": "a1.localhost"},
            own | {"Origin": "http://other.localhost"},
            own | {"Sec-Fetch-Site": "cross-site"},
            own | {"Sec-Fetch-Dest": "document"},
        ):
            status, text, headers = await get(refused)
            assert status == 403
            assert host not in f"{text}{headers}"
