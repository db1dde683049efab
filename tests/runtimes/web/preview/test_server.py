"""The preview server and the fence's proxy, over real loopback connections."""

import asyncio
import os
import socket
import subprocess
import sys
import tracemalloc
from collections.abc import AsyncIterator
from pathlib import Path
from urllib.parse import quote

import aiohttp
import pytest
from yarl import URL

from studio.runtimes.web.preview.fence import KEY_HEADER
from studio.runtimes.web.preview.fence_proxy import FenceProxy
from studio.runtimes.web.preview.server import PreviewServer


@pytest.fixture
async def server(tmp_path: Path) -> AsyncIterator[PreviewServer]:
    (tmp_path / "game").mkdir()
    (tmp_path / "game/index.html").write_text("0123456789")
    server = await PreviewServer.start(tmp_path / "game", "a1")
    yield server
    await server.close()


async def ask(
    server: PreviewServer, path: str, method: str = "GET", **headers: str
) -> tuple[aiohttp.ClientResponse, bytes]:
    url = URL(f"http://127.0.0.1:{server.port}{path}", encoded=True)
    headers = {"Host": server.host, KEY_HEADER: server.key, **headers}
    async with aiohttp.request(method, url, headers=headers, allow_redirects=False) as response:
        return response, await response.read()


def head(server: PreviewServer, target: str, key: str | None = None) -> bytes:
    lines = [f"GET {target} HTTP/1.1", f"Host: {server.host}", "Connection: close"]
    return "\r\n".join([*lines, f"{KEY_HEADER}: {key or server.key}", "", ""]).encode()


async def exchange(port: int | None, data: bytes) -> bytes:
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    writer.write(data)
    answer = await reader.read()
    writer.close()
    return answer


async def test_only_a_request_with_the_key_and_the_host_is_answered(server: PreviewServer) -> None:
    assert (await ask(server, "/"))[1] == b"0123456789"
    for wrong in ({KEY_HEADER: ""}, {KEY_HEADER: "é"}, {"Host": "b2.localhost"}):
        assert (await ask(server, "/", **wrong))[0].status == 403
    assert (await ask(server, "/", "POST"))[0].status == 405


async def test_a_restart_keeps_the_origin_and_changes_the_key(server: PreviewServer) -> None:
    port = server.port
    await server.close()
    await server.close()
    with pytest.raises(ConnectionRefusedError):
        await exchange(port, b"")
    again = await PreviewServer.start(server.folder, "a1")
    await again.close()
    assert again.url == server.url
    assert again.key != server.key
    with pytest.raises(ValueError, match="hex"):
        await PreviewServer.start(server.folder, "a1.example")


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("a b+c.mjs", "text/javascript"),
        ("100%25 #1?.WASM", "application/wasm"),
        ("音.ogg", "audio/ogg"),
        ("new\nline;.woff2", "font/woff2"),
        (os.fsdecode(b"latin\xe9.png"), "image/png"),
        ("html", "application/octet-stream"),
    ],
)
async def test_odd_names_are_served_with_their_type_and_never_cached(
    server: PreviewServer, name: str, kind: str
) -> None:
    (server.folder / name).write_bytes(b"content")
    response, body = await ask(server, f"/{quote(os.fsencode(name))}?v=2")
    assert (body, response.headers["Content-Type"]) == (b"content", kind)
    assert response.headers["Cache-Control"] == "no-store"


async def test_what_is_refused_is_reported_as_missing_except_icons(server: PreviewServer) -> None:
    missing: list[str] = []
    server.on_missing = missing.append
    (server.folder.parent / "outside").write_text("private")
    (server.folder / "link").symlink_to("../outside")
    (server.folder / ".env").write_text("private")
    (server.folder / "art").mkdir()
    for path in ("/link", "/%2eenv", "/../outside", "/..%2foutside", "/art/", "/favicon.ico"):
        assert (await ask(server, path))[0].status == 404
    assert (await ask(server, "/index.html"))[0].status == 200
    assert missing == ["link", ".env", "../outside", "../outside", "art/index.html"]


async def test_a_folder_redirects_to_its_own_page(server: PreviewServer) -> None:
    (server.folder / "level 2").mkdir()
    (server.folder / "level 2/Index.html").write_text("two")
    assert (await ask(server, "/level%202?a=1"))[0].headers["Location"] == "/level%202/?a=1"
    assert (await ask(server, "/level%202/"))[1] == b"two"
    assert server.file_of(server.url + "level%202/?a=1") == "level 2/Index.html"


@pytest.mark.parametrize(
    ("wanted", "status", "body", "told"),
    [
        ("2-4", 206, b"234", "bytes 2-4/10"),
        ("7-", 206, b"789", "bytes 7-9/10"),
        ("8-99", 206, b"89", "bytes 8-9/10"),
        ("-2", 206, b"89", "bytes 8-9/10"),
        ("-99", 206, b"0123456789", "bytes 0-9/10"),
        ("10-", 416, b"", "bytes */10"),
        ("4-2", 200, b"0123456789", None),
        ("0-1,4-5", 200, b"0123456789", None),
    ],
)
async def test_a_range_gets_its_bytes(
    server: PreviewServer, wanted: str, status: int, body: bytes, told: str | None
) -> None:
    response, got = await ask(server, "/", Range=f"bytes={wanted}")
    assert (response.status, got, response.headers.get("Content-Range")) == (status, body, told)


@pytest.mark.parametrize("ending", ["the server closes", "the file shrinks"])
async def test_a_big_file_is_streamed_and_its_transfer_ends_when(
    server: PreviewServer, ending: str
) -> None:
    size, film = 2**30, server.folder / "film.webm"
    film.touch()
    os.truncate(film, size)
    assert (await ask(server, "/film.webm", "HEAD"))[0].content_length == size
    tracemalloc.start()
    try:
        reader, writer = await asyncio.open_connection("127.0.0.1", server.port)
        writer.write(head(server, "/film.webm").replace(b"close", b"keep-alive"))
        await reader.readexactly(2**21)
        assert tracemalloc.get_traced_memory()[1] < size / 16
    finally:
        tracemalloc.stop()
    if ending == "the server closes":
        await server.close()
    else:
        os.truncate(film, 0)
    assert len(await reader.read()) < size / 16
    writer.close()


async def test_the_proxy_carries_only_keyed_requests_to_admitted_games(
    server: PreviewServer,
) -> None:
    listener = socket.create_server(("127.0.0.1", 0))
    proxy, port = FenceProxy(listener), listener.getsockname()[1]
    proxy.admit(server)

    def tunnel(target: str) -> bytes:
        return f"CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n\r\n".encode()

    refusal = await exchange(port, b"nonsense\r\n\r\n")
    assert refusal.startswith(b"HTTP/1.1 403")
    assert (await exchange(port, head(server, server.url))).endswith(b"0123456789")
    assert await exchange(port, head(server, server.url, key="wrong")) == refusal
    own = tunnel(f"{server.host}:80")
    assert (await exchange(port, own + head(server, "/"))).endswith(b"0123456789")
    assert (await exchange(port, own + head(server, "/", key="wrong"))).endswith(refusal)
    assert await exchange(port, tunnel(f"127.0.0.1:{server.port}")) == refusal
    proxy.dismiss(server)
    assert await exchange(port, head(server, server.url)) == refusal


def test_importing_the_server_loads_neither_aiohttp_nor_qt() -> None:
    check = "import sys, studio.runtimes.web.preview.server\n"
    check += "assert not {'aiohttp', 'PySide6'} & {*sys.modules}"
    subprocess.run([sys.executable, "-c", check], check=True)
