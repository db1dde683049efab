"""The Play tab, by clicks and keys."""

import asyncio
import json
import os
import signal
import wave
from types import SimpleNamespace

import aiohttp
import pytest
from PySide6.QtCore import QEvent, QObject, QPoint, QPointF, Qt, QTimer, QUrl, Slot
from PySide6.QtGui import QDesktopServices, QImage, QKeySequence, QMouseEvent, QShortcut
from PySide6.QtTest import QTest
from PySide6.QtWebEngineWidgets import QWebEngineView
from PySide6.QtWidgets import QApplication, QLineEdit

from studio.runtimes.web.preview.qt.live import pointer_warp
from studio.ui.stage import toast
from studio.ui.widgets.basic import column, frame
from tests.support.machine import put
from tests.support.waiting import until

Key, Held, LEFT = Qt.Key, Qt.KeyboardModifier, Qt.MouseButton.LeftButton
KEEP_SHAPE = Qt.AspectRatioMode.KeepAspectRatio

GAME = """<body style="margin:0; height:100vh; background:#12ab34">
<div style="position:fixed; left:40px; top:40px; width:100px; height:60px; background:red"></div>
<button style="position:fixed; right:0; bottom:0">Again</button>
<iframe hidden srcdoc="<script>setInterval(() => parent.counts.framed++, 20)</script>"></iframe>
<script>
const keys = [], touches = [];
var counts = {frames: 0, ticks: 0, chained: 0, framed: 0, stamp: 0};
let onClick = null;
const music = Object.assign(new Audio('music.wav'), {loop: true});
const sound = new AudioContext(), fade = document.body.animate({color: 'red'}, 1e7);
requestAnimationFrame(function frame(now) {
  counts.frames++, counts.stamp = now, requestAnimationFrame(frame);
});
setInterval(() => counts.ticks++, 20);
(function again() { counts.chained++, setTimeout(again, 20) })();
const clocks = () => [performance.now(), Date.now(), +new Date(), counts.stamp];
onkeydown = event => keys.push(event.key);
onclick = () => { sound.resume(); music.play().catch(() => {}); onClick?.(); onClick = null };
for (const kind of ['touchstart', 'touchmove', 'touchend']) addEventListener(kind, event =>
  touches.push([kind, event.changedTouches[0].clientX, event.changedTouches[0].clientY]));
</script>"""


@pytest.fixture
def folder(home):
    folder = put(home / "game/index.html", GAME).parent
    with wave.open(str(folder / "music.wav"), "w") as music:
        music.setparams((1, 1, 8000, 0, "NONE", ""))
        music.writeframes(bytes(8000))
    return folder


class Desktop(QObject):
    def __init__(self):
        super().__init__()
        self.opened = []

    @Slot(QUrl)
    def take(self, url):
        self.opened.append(url)


@pytest.fixture
def desktop(qtbot):
    made = Desktop()
    for scheme in ("http", "file"):
        QDesktopServices.setUrlHandler(scheme, made, "take")
    yield made
    for scheme in ("http", "file"):
        QDesktopServices.unsetUrlHandler(scheme)


async def value(creator, expression):
    answers = []
    creator.game_view.run_script(
        f"try {{ JSON.stringify({expression}) }} catch {{}}", answers.append
    )
    return json.loads((await until(lambda: answers))[0] or "null")


async def comes_true(creator, expression, trying=lambda: None):
    async with asyncio.timeout(30):
        while not await value(creator, expression):
            trying()
            await asyncio.sleep(0.03)


def page_of(creator):
    return creator.game_view.findChild(QWebEngineView).page()


def click_game(creator):
    QTest.mouseClick(creator.game_view.input_target(), LEFT, pos=QPoint(5, 200))


async def click_game_to(creator, script):
    creator.window.activateWindow()
    await until(creator.window.isActiveWindow)
    await value(creator, f"onClick = () => {{ {script} }}")
    await comes_true(creator, "!onClick", lambda: click_game(creator))
    await until(creator.game_view.input_target().hasFocus)


async def press(creator, key, held=Held.NoModifier):
    """Through the window, as the desktop sends it, so that shortcuts get their chance."""
    sent = asyncio.Event()

    def send():  # Outside this task, because it runs the event loop.
        QTest.keyClick(creator.window.windowHandle(), key, held)
        sent.set()

    QTimer.singleShot(0, send)
    await sent.wait()


async def pick(creator, menu, entry):
    await creator.click(menu)
    await creator.choose(entry)


async def stands_still(creator):
    await comes_true(creator, "sound.state == 'suspended' && music.paused && !fade.pending")
    state = "[counts, performance.now(), sound.currentTime, Math.round(fade.currentTime)]"
    before = await value(creator, state)
    await asyncio.sleep(0.3)  # Fifteen ticks of a game that had not stopped.
    assert await value(creator, state) == before
    assert page_of(creator).isAudioMuted()


async def runs(creator):
    before = json.dumps(await value(creator, "{...counts, fade: fade.currentTime}"))
    moved = "Object.entries({...counts, fade: fade.currentTime}).every(([name, now]) => now > "
    await comes_true(creator, f"{moved}{before}[name] + 2) && sound.state == 'running'")
    assert not await value(creator, "music.paused")


async def test_a_game_stops_when_paused_or_hidden_and_takes_a_phones_size_and_touch(creator):
    await click_game_to(creator, "")
    await runs(creator)
    await creator.sees(" fps")
    assert await value(creator, "navigator.getGamepads()") == [None] * 4
    assert await value(creator, "document.featurePolicy.allowsFeature('gamepad')")

    await creator.click("Pause")
    await creator.sees("Paused")
    await stands_still(creator)
    await press(creator, Key.Key_A)
    page, view = page_of(creator).parent(), creator.game_view
    size = page.size()
    creator.window.resize(creator.window.width() + 200, creator.window.height() - 100)
    await until(lambda: view.size() != size)
    assert (page.size(), view.area.size()) == (size, size.scaled(view.size(), KEEP_SHAPE))
    assert view.grab().toImage().pixelColor(view.area.center()).name() == "#12ab34"
    # Going on and stopping at once shows what the clocks make of a pause, on any machine.
    before = await value(creator, "clocks()")
    await asyncio.sleep(0.5)
    after = await value(
        creator, "[__playpenLive.pause(false), clocks(), __playpenLive.pause(true)]"
    )
    assert after[1] == pytest.approx(before, abs=250)
    await value(
        creator, "void requestAnimationFrame(now => window.ahead = now - performance.now())"
    )
    await press(creator, Key.Key_Space)
    await runs(creator)
    assert await value(creator, "[keys, ahead < 100]") == [[], True]
    assert not page_of(creator).isAudioMuted()
    assert page.geometry() == view.rect()

    await creator.open_tab("Console")
    await stands_still(creator)
    await creator.open_tab("Play")
    await runs(creator)
    creator.window.showMinimized()
    await stands_still(creator)
    creator.window.showNormal()
    await runs(creator)
    await creator.click("Mute")
    await runs(creator)
    assert page_of(creator).isAudioMuted()

    screen = "[innerWidth, innerHeight]"
    touch = "'ontouchstart' in window && navigator.maxTouchPoints == 1"
    assert not await value(creator, touch)
    await pick(creator, "Screen size", "Phone")
    await comes_true(creator, f"{touch} && counts.frames > 2")
    assert await value(creator, screen) == pytest.approx([390, 844], abs=2)
    target = creator.game_view.input_target()
    middle = target.rect().center()

    def swipe():
        QTest.mousePress(target, LEFT, pos=middle)
        QTest.mouseMove(target, middle + QPoint(60, 0))
        QTest.mouseRelease(target, LEFT, pos=middle + QPoint(60, 0))

    await comes_true(creator, "new Set(touches.map(each => each[0])).size == 3", swipe)
    kind, *place = await value(creator, "touches[0]")
    assert (kind, place) == ("touchstart", pytest.approx([195, 422], abs=4))
    await pick(creator, "Screen size", "Tablet")
    await pick(creator, "Screen size", "Turn")
    await comes_true(creator, "Math.abs(innerWidth - 1180) + Math.abs(innerHeight - 820) < 5")
    await pick(creator, "Screen size", "Fit")
    await comes_true(creator, f"!({touch}) && innerWidth == {creator.game_view.width()}")
    assert page_of(creator).isAudioMuted()


# Qt says this whenever it grants a pointer lock, which works all the same.
@pytest.mark.qt_log_ignore("cannot grab mouse: no event is currently being delivered")
async def test_a_game_keeps_its_keys_and_there_is_always_a_way_out(creator):
    window, view, fired = creator.window, creator.game_view, []
    for keys in ("F9", "Ctrl+J", "Alt+J"):
        QShortcut(QKeySequence(keys), window).activated.connect(lambda k=keys: fired.append(k))
    window.menuBar().addMenu("&Quests").addAction("Begin")
    pressed = [(Key.Key_F9,), (Key.Key_J, Held.ControlModifier), (Key.Key_J, Held.AltModifier)]
    others = [(Key.Key_Tab,)] * 4 + [(Key.Key_Backtab, Held.ShiftModifier)] * 4
    others += [(Key.Key_Q, Held.AltModifier), (Key.Key_Alt,), (Key.Key_Space,), (Key.Key_Escape,)]
    await click_game_to(creator, "")
    await creator.sees("Shift+Esc to leave")
    for key in [*pressed, *others, (Key.Key_Z,)]:
        await press(creator, *key)
        await value(creator, "0")  # What the page does not use comes back to the window.
    await comes_true(creator, "keys.includes('z')")
    got = await value(creator, "keys")
    assert {"F9", "j", "q", "Alt", " ", "Escape"} <= set(got)
    assert got.count("Tab") == 8
    assert (fired, QApplication.activePopupWidget()) == ([], None)
    assert view.input_target().hasFocus()
    assert window.workspace.composer.text == ""

    await press(creator, Key.Key_Escape, Held.ShiftModifier)
    await creator.sees("Click the game to play")
    assert (await creator.find("Message")).hasFocus()
    for key in pressed:
        await press(creator, *key)
    assert fired == ["F9", "Ctrl+J", "Alt+J"]

    async def fills_the_screen_until_escape():
        await creator.sees("Press Esc to ")
        await until(lambda: window.isFullScreen() and view.size() == window.size())
        assert not creator.visible("Message")
        await press(creator, Key.Key_Escape)
        await until(lambda: not window.isFullScreen() and view.geometry() == place)
        await comes_true(creator, "!document.fullscreenElement && !document.pointerLockElement")
        assert creator.visible("Message")

    place = view.geometry()
    await creator.click("Full screen")
    await fills_the_screen_until_escape()
    await click_game_to(creator, "document.body.requestPointerLock()")
    await creator.sees("Press Esc to free the mouse")
    await comes_true(creator, "!!document.pointerLockElement")
    await click_game_to(creator, "document.body.requestFullscreen()")
    await fills_the_screen_until_escape()

    await creator.click("Full screen")
    view.run_script("for (;;);")
    await creator.sees("The game has frozen")
    assert not window.isFullScreen()
    await creator.click("Restart the game")
    await comes_true(creator, "counts.frames > 2")
    await click_game_to(creator, "console.error('No fox')")
    await creator.sees("No fox")
    await creator.sees("Shift+Esc leaves the game")
    assert "frozen" not in creator.words()
    await creator.click("Full screen")
    os.kill(page_of(creator).renderProcessPid(), signal.SIGKILL)
    await creator.sees("The game crashed")
    assert not window.isFullScreen()
    await creator.click("Restart the game")
    await until(view.isVisible)
    await comes_true(creator, "counts.frames > 2")


async def test_pointing_goes_into_the_message_and_the_menu_acts_on_the_game(
    creator, server, folder, desktop
):
    window, view = creator.window, creator.game_view
    window.resize(1000, 640)
    await click_game_to(creator, "")
    await until(lambda: view.width() < 600 and view.picture().size() == view.size())
    await creator.click("Point and say")
    await creator.find("Point at the game")
    await press(creator, Key.Key_Escape)
    assert not creator.visible("Point at the game")

    for is_mistaken in (True, False):
        await creator.click("Point and say")
        for _ in range(18):
            await press(creator, Key.Key_Right)
            await press(creator, Key.Key_Down)
        await press(creator, Key.Key_Left, Held.ShiftModifier)
        await press(creator, Key.Key_Return)
        await creator.find("Remove what you pointed at, at the bottom right")
        if is_mistaken:
            await creator.click("Remove what you pointed at, at the bottom right")
    await creator.click("Point and say")
    still = await creator.find("Point at the game")
    QTest.mousePress(still, LEFT, pos=QPoint(159, 99))
    QTest.mouseRelease(still, LEFT, pos=QPoint(40, 40))
    await creator.find("Remove what you pointed at, at the top left")
    assert (await creator.find("Message")).hasFocus()
    wide, high = view.width(), view.height()
    await creator.say("Make this blue")
    await creator.turn_ends()
    sent = window.workspace.chat.history()[1]
    corner, box = (QImage.fromData(each.data) for each in sent.pictures)
    assert [each.size().toTuple() for each in (corner, box)] == [(80, 96), (120, 60)]
    assert [box.pixelColor(x, 0).name() for x in (0, 99, 100)] == ["#ff0000", "#ff0000", "#12ab34"]
    assert sent.text.startswith("Make this blue\n\nPicture 1 is what I am pointing at")
    assert (
        "Picture 2 is what I am pointing at, at the top left in the running game: x 40 to 160, "
        f"y 40 to 100, from the top left of its {wide} by {high} pixel screen."
    ) in server.heard()
    assert "data:image/png;base64," in server.heard()
    assert (await creator.find("Your message")).toPlainText() == "Make this blue"
    assert window.workspace.chat.checkpoints.history()[0].label == "Before: Make this blue"

    field = QLineEdit()
    side = window.workspace.stage.play.add_side("Notes", "note", lambda: frame("", column(field)))
    (await creator.find("Notes")).setFocus()
    await press(creator, Key.Key_Space)
    await until(field.hasFocus)
    await until(lambda: view.width() == wide - 270)
    side.trigger()
    assert not field.isVisible()

    await pick(creator, "More for this game", "Show folder")
    assert [url.toLocalFile() for url in desktop.opened] == [str(folder)]
    await pick(creator, "More for this game", "Open in my browser")
    await creator.sees("cannot block as much")
    await creator.click("Open it")
    await until(lambda: len(desktop.opened) == 2)
    url = desktop.opened[1]
    async with aiohttp.ClientSession(f"http://127.0.0.1:{url.port()}") as browser:
        async with browser.get("/", headers={"Host": f"game.{url.authority()}"}) as answer:
            assert await answer.text() == GAME

        save = """localStorage.best = 7, document.cookie = 'level=2; max-age=999',
            onpagehide = () => localStorage.late = 1,
            indexedDB.open('saves').onsuccess = () => window.stored = true"""
        await value(creator, f"[{save}]")
        await comes_true(creator, "stored")
        await pick(creator, "More for this game", "Clear saved game")
        await creator.click("Cancel")
        assert await value(creator, "[localStorage.best, document.cookie]") == ["7", "level=2"]
        await pick(creator, "More for this game", "Clear saved game")
        await creator.click("Clear it")
        await until(lambda: creator.game_view not in (None, view))
        await creator.sees_in_game("#12ab34")
        await value(creator, "indexedDB.databases().then(found => window.found = found)")
        await comes_true(creator, "!!found")
        assert await value(creator, "[localStorage.length, document.cookie, found]") == [0, "", []]

        await creator.click("Games")
        await until(lambda: window.workspace is None)
        with pytest.raises(aiohttp.ClientError):
            await browser.get("/")


@pytest.mark.qt_log_ignore("cannot grab mouse: no event is currently being delivered")
async def test_a_locked_pointer_is_warped_back_on_macos_and_wayland_gets_advice(
    creator, monkeypatch
):
    warps, target = [], creator.game_view.input_target()
    monkeypatch.setattr(pointer_warp, "_system_warp", lambda: warps.append)

    def move_to(x):
        at, none = QPointF(x, 9), Qt.MouseButton.NoButton
        moved = QMouseEvent(QEvent.Type.MouseMove, at, at, none, none, Held.NoModifier)
        QApplication.sendEvent(target, moved)

    await click_game_to(creator, "document.body.requestPointerLock()")
    await comes_true(creator, "!!document.pointerLockElement")
    warps.clear()
    move_to(5)
    move_to(6)
    assert warps == [target.mapToGlobal(QPoint(5, 200))] * 2
    await value(creator, "document.exitPointerLock()")
    await comes_true(creator, "!document.pointerLockElement")
    warps.clear()
    move_to(7)
    assert warps == []

    monkeypatch.setattr(toast, "QGuiApplication", SimpleNamespace(platformName=lambda: "wayland"))
    assert "Open in my browser" in toast.pointer_lock_hint()
