"""A game's page reaches its own origin and nothing else. Every target is a socket of the test's."""

import asyncio
import json
import os
import select
import socket
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from PySide6.QtCore import QObject, QPoint, Qt, QUrl, Slot
from PySide6.QtGui import QContextMenuEvent, QDesktopServices
from PySide6.QtTest import QTest
from PySide6.QtWebEngineCore import QWebEngineDownloadRequest
from PySide6.QtWidgets import QApplication

from tests.runtimes.web.preview.stage import Stage
from tests.support.waiting import until

HERE = Path(__file__).parent
REQUESTS = {
    *("fetch", "image", "script", "frame", "prefetch", "events", "websocket"),
    *("worker", "sharedWorker", "serviceWorker"),
}
OVER_UDP = {"webTransport", "stun"}
WAYS_OUT = REQUESTS | OVER_UDP | {"beacon", "preconnect", "turn"}
FILES = {
    "index.html": '<body style="background:#ff0000"><script src="ways_out.js"></script>',
    "ways_out.js": (HERE / "ways_out.js").read_text(),
    "fetcher.js": "fetch(location.search.slice(1), {mode: 'no-cors'}).catch(() => {})",
}


class Listeners:
    """One loopback socket for each way out."""

    def __init__(self, stack: ExitStack) -> None:
        self._ways: dict[socket.socket, str] = {}
        for way in WAYS_OUT:
            kind = socket.SOCK_DGRAM if way in OVER_UDP else socket.SOCK_STREAM
            listener = stack.enter_context(socket.socket(type=kind))
            listener.bind(("127.0.0.1", 0))
            if kind == socket.SOCK_STREAM:
                listener.listen()
            self._ways[listener] = way
        self.ports = {way: listener.getsockname()[1] for listener, way in self._ways.items()}
        self.script = f"tryPorts({json.dumps(self.ports)})"

    def reached(self) -> set[str]:
        return {self._ways[ready] for ready in select.select(list(self._ways), [], [], 0)[0]}


@pytest.fixture
def sockets() -> Iterator[ExitStack]:
    with ExitStack() as stack:
        yield stack


@asynccontextmanager
async def unfenced_view(folder: Path, script: str) -> AsyncIterator[None]:
    (folder / "control.html").write_text(f"{FILES['index.html']}<script>{script}</script>")
    site = web.Application()
    site.router.add_static("/", folder)
    # WebRTC skips loopback unless told, and a test machine may have no other interface.
    flags = {"QTWEBENGINE_CHROMIUM_FLAGS": "--disable-gpu --allow-loopback-in-peer-connection"}
    async with TestServer(site) as server:
        url = str(server.make_url("/control.html"))
        process = await asyncio.create_subprocess_exec(
            sys.executable, HERE / "unfenced_view.py", url, env=os.environ | flags
        )
        try:
            yield
        finally:
            process.kill()
            await process.wait()


async def test_no_way_out_that_works_without_the_fence_works_behind_it(
    stage: Stage, sockets: ExitStack
) -> None:
    fenced, without_interceptor, control = (Listeners(sockets) for _ in range(3))
    game = await stage.open(FILES)
    await game.evaluate(fenced.script)
    bare = await stage.open(FILES, game_id="b2")
    await bare.shows("#ff0000")
    bare.page.profile().setUrlRequestInterceptor(None)  # The proxy must hold by itself.
    await bare.evaluate(without_interceptor.script)

    # The control starts later than both, so they have had at least as long as it needs.
    async with unfenced_view(game.server.folder, control.script):
        await until(lambda: control.reached() == WAYS_OUT, seconds=40)
    ports = {fenced.ports[way] for way in REQUESTS | {"beacon"}}
    await until(lambda: ports <= {QUrl(url).port() for url in game.blocked})
    assert fenced.reached() == set()
    assert without_interceptor.reached() == set()


async def test_every_kind_of_request_reaches_the_games_own_origin(stage: Stage) -> None:
    game = await stage.open(FILES)
    await game.evaluate("tryOwnOrigin()")
    await until(lambda: set(game.missing) == REQUESTS)
    assert await game.evaluate("(await fetch('data:,made')).text()") == "made"
    assert await game.evaluate("(await fetch(URL.createObjectURL(new Blob(['x'])))).text()") == "x"
    assert game.blocked == []


async def test_a_game_cannot_load_another_open_game_or_a_file_url(stage: Stage) -> None:
    files = {**FILES, "mark.js": "window.mark = true"}
    game, other = await stage.open(files), await stage.open(files, game_id="b2")

    def loads(url: str) -> str:
        return (
            f"new Promise(done => add('script', {{src: '{url}', "
            "onload: () => done(true), onerror: () => done(false)}))"
        )

    theirs = other.server.url + "mark.js"
    assert await other.evaluate(loads(theirs))
    assert await game.evaluate(loads("/mark.js"))
    assert not await game.evaluate(loads(theirs))
    assert not await game.evaluate(loads(f"http://127.0.0.1:{other.server.port}/mark.js"))
    assert not await game.evaluate(loads((game.server.folder / "mark.js").as_uri()))
    await until(lambda: theirs in game.blocked)


async def test_outside_links_and_pop_ups_leave_the_game_in_place(
    stage: Stage, sockets: ExitStack
) -> None:
    listeners = Listeners(sockets)
    outside = f"http://127.0.0.1:{listeners.ports['fetch']}/"
    game = await stage.open({**FILES, "two.html": '<body style="background:#0000ff">'})
    await game.evaluate("window.score = 7")
    windows = set(QApplication.topLevelWidgets())
    for name, leave in {
        "link": "location.href = url",
        "pop-up": "void open(url)",
        "tab": "Object.assign(document.createElement('a'), {href: url, target: '_blank'}).click()",
    }.items():
        await game.on_click(f"(url => {leave})('{outside}{name}')")
        await until(lambda name=name: outside + name in game.blocked)
    await game.on_click("location.href = URL.createObjectURL(new Blob(['not the game']))")
    await until(lambda: game.blocked[-1].startswith("blob:"))
    assert await game.evaluate("score") == 7
    assert (game.loads, listeners.reached()) == ([True], set())
    assert set(QApplication.topLevelWidgets()) <= windows

    game.page.runJavaScript("location.href = 'two.html'")
    await game.shows("#0000ff")


class Handler(QObject):
    """Stands in for the program that the desktop would start for a link."""

    def __init__(self) -> None:
        super().__init__()
        self.opened: list[str] = []

    @Slot(QUrl)
    def open(self, url: QUrl) -> None:
        self.opened.append(url.path())


@pytest.mark.parametrize("scheme", ["mailto", "studio-test"])
async def test_a_link_starts_no_other_program(
    stage: Stage, sockets: ExitStack, scheme: str
) -> None:
    handler = Handler()
    QDesktopServices.setUrlHandler(scheme, handler, "open")
    sockets.callback(QDesktopServices.unsetUrlHandler, scheme)
    game = await stage.open(FILES)
    await game.on_click(f"add('iframe', {{src: '{scheme}:frame', hidden: true}})")
    await game.on_click(f"location.href = '{scheme}:page'")
    assert await game.on_click("(await fetch('/')).ok")
    QDesktopServices.openUrl(QUrl(f"{scheme}:control"))
    assert (handler.opened, game.loads) == (["control"], [True])


async def test_downloads_pickers_printing_and_the_context_menu_open_nothing(stage: Stage) -> None:
    game = await stage.open(FILES)
    downloads: list[QWebEngineDownloadRequest.DownloadState] = []
    game.page.profile().downloadRequested.connect(lambda asked: downloads.append(asked.state()))
    windows = set(QApplication.topLevelWidgets())
    await game.on_click(
        "Object.assign(document.createElement('a'), {href: 'fetcher.js', download: 'a'}).click()"
    )
    await until(lambda: downloads)
    assert downloads == [QWebEngineDownloadRequest.DownloadState.DownloadRequested]
    picker = """new Promise(done => Object.assign(document.createElement('input'),
        {type: 'file', oncancel: () => done('none'), onchange: () => done('picked')}).click())"""
    assert await game.on_click(picker) == "none"
    refusals = ("threw AbortError", "threw NotAllowedError")  # If the last is still closing.
    assert await game.on_click("showOpenFilePicker()") in refusals
    assert await game.on_click("showDirectoryPicker()") in refusals
    await game.on_click("print()")
    await game.evaluate("void (window.menu = new Promise(done => oncontextmenu = () => done(1)))")
    game.click(Qt.MouseButton.RightButton)
    assert await game.evaluate("menu") == 1  # The game itself still gets the right button.
    menu = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, QPoint(9, 9), QPoint(9, 9))
    QApplication.sendEvent(game.view.input_target(), menu)
    await game.shows("#ff0000")
    assert set(QApplication.topLevelWidgets()) <= windows


# Qt says this whenever it grants a pointer lock, which works all the same.
@pytest.mark.qt_log_ignore("cannot grab mouse: no event is currently being delivered")
async def test_pointer_lock_and_filling_the_view_are_the_only_things_granted(stage: Stage) -> None:
    game = await stage.open(FILES)
    game.view.activateWindow()
    game.view.setFocus()
    await until(game.view.input_target().hasFocus)
    QApplication.clipboard().setText("private")
    assert await game.on_click("navigator.clipboard.readText()") == "threw NotAllowedError"
    assert await game.on_click("Notification.requestPermission()") == "denied"
    place = "new Promise(done => navigator.geolocation.getCurrentPosition(done, e => done(e.code)))"
    assert await game.on_click(place) == 1  # PERMISSION_DENIED
    for device in ("audio", "video"):
        answer = await game.on_click(f"navigator.mediaDevices.getUserMedia({{{device}: true}})")
        assert answer in ("threw NotAllowedError", "threw NotFoundError")

    await game.on_click("document.body.requestPointerLock()")
    assert await game.evaluate("document.pointerLockElement == document.body")
    QTest.keyClick(game.view.input_target(), Qt.Key.Key_Escape)
    await game.comes_true("!document.pointerLockElement")

    await game.on_click("document.body.requestFullscreen()")
    assert await game.evaluate("document.fullscreenElement == document.body")
    assert not game.view.isFullScreen()
    QTest.keyClick(game.view.input_target(), Qt.Key.Key_Escape)
    await game.comes_true("!document.fullscreenElement")
