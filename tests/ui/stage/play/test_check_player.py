"""Watching a check in the stage, by clicks."""

import asyncio
import time

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWebEngineWidgets import QWebEngineView
from PySide6.QtWidgets import QApplication

from studio.base.records.checks import CheckResult
from studio.runtimes.web.driver import watched_tab
from studio.runtimes.web.driver.process_usage import usage_of
from tests.support.inspection import SMALLEST, flaws
from tests.support.machine import put
from tests.support.playtests import show_playtest
from tests.support.waiting import until
from tests.ui.stage.play.test_tab import value

GAME = """<body style="margin:0; height:100vh; background:#12ab34">
<input id="field" style="position:fixed; left:0; top:50%; width:50%; height:10%">
<input type="color" style="position:fixed; left:60%; top:50%; width:30%; height:10%">
<script>
var seen = {keys: [], clicks: [], touches: [], frames: 0, first: [innerWidth, innerHeight]};
onkeydown = event => seen.keys.push(event.code);
onmousedown = event => seen.clicks.push([event.clientX, event.clientY]);
addEventListener("touchstart", event => {
  seen.touches = [...event.touches].map(finger => [finger.clientX, finger.clientY]);
});
requestAnimationFrame(function frame() { seen.frames++, requestAnimationFrame(frame) });
window.playpen = {state: () => ({...seen, text: field.value, save: localStorage.save ?? null})};
</script>"""

NEAR = """
const near = (got, wanted) => got.flat().length === wanted.flat().length
  && got.flat().every((part, i) => Math.abs(part - wanted.flat()[i]) < 4);
"""


@pytest.fixture
def folder(home):
    return put(home / "game/index.html", GAME).parent


async def watch(creator, folder, body, head=""):
    source = f"{NEAR}{head}\nexport default async function (play) {{\n{body}\n}}"
    put(folder / "checks/it.check.js", source)
    show_playtest(creator, CheckResult("it", "The fox can do it", True))
    await creator.click("Passed: The fox can do it")
    await creator.sees("WATCHING A CHECK")


async def verdict(creator):
    await creator.sees("Back to my game")
    return creator.words()


async def page_on_show(creator):
    def pages():
        views = creator.visible("The check")
        return [p for view in views for p in view.findChildren(QWebEngineView) if p.isVisible()]

    return (await until(pages))[0]


async def test_a_check_plays_undisturbed_and_leaves_the_chat_and_the_game_as_they_were(
    creator, folder
):
    window = creator.window
    window.resize(*SMALLEST)
    window.activateWindow()
    await until(window.isActiveWindow)
    await value(creator, "localStorage.save = seen.mine = 'level nine'")
    QApplication.clipboard().setText("CANARY")
    await watch(
        creator,
        folder,
        """
        await play.press("ArrowRight", 2);
        await play.click([0.25, 0.55]);
        await play.type("Fox");
        for (const key of ["KeyV", "KeyA", "KeyC", "KeyW"]) await play.press(["ControlLeft", key]);
        await play.press(["ShiftLeft", "Insert"]);
        for (let i = 0; i < 3; i++) await play.press("Tab");
        await play.evaluate("localStorage.other = 'written', window.focus()");
        await play.click([0.75, 0.55]);
        await play.wait(0.3);
        const state = await play.state(), said = JSON.stringify({...state, keys: 0});
        play.expect(near(state.first, [800, 600]) && state.save === null, said);
        play.expect(near(state.clicks, [[200, 330], [600, 330]]) && state.text === "Fox", said);
        play.expect(state.keys[0] === "ArrowRight" && !state.keys.includes("KeyZ"), state.keys);
        """,
    )
    (box := await creator.find("Message")).setFocus()
    page, began = await page_on_show(creator), time.monotonic()
    await creator.sees("→")
    place = page.mapTo(window, QPoint(30, 30))
    given = asyncio.Event()

    def click_and_type():
        QTest.mouseClick(window.windowHandle(), Qt.MouseButton.LeftButton, pos=place)
        QTest.keyClick(window.windowHandle(), Qt.Key.Key_Z)
        given.set()

    # These calls run Qt's loop. Inside a task, another task that woke then would be lost for good.
    asyncio.get_running_loop().call_soon(click_and_type)
    await given.wait()
    assert page.width() < 800
    assert flaws(window) == []
    before = await value(creator, "seen.frames")

    assert "PASSED" in (words := await verdict(creator)), words
    assert time.monotonic() - began > 2
    assert (window.focusWidget(), box.toPlainText()) == (box, "z")
    assert (creator.front, QApplication.clipboard().text()) == (window, "CANARY")
    assert await value(creator, "seen.frames") == before
    assert flaws(window) == []
    await creator.click("Back to my game")
    await creator.sees_in_game("#12ab34")
    mine = await value(creator, "[seen.mine, seen.keys, {...localStorage}]")
    assert mine == ["level nine", [], {"save": "level nine"}]


async def test_a_phone_check_has_a_phones_shape_and_a_failure_can_be_sent_to_the_agent(
    creator, server, folder
):
    creator.window.resize(*SMALLEST)
    await creator.open_tab("Console")
    await watch(
        creator,
        folder,
        """
        await play.touch([[0.2, 0.2], [0.8, 0.9]]);
        const state = await play.state();
        play.expect(near(state.first, [390, 844]), state.first);
        play.expect(near(state.touches, [[78, 169], [311, 759]]), state.touches);
        await play.wait(100);
        play.expect(false, "the <b>gate</b> opens");
        """,
        'export const device = "phone", title = "It plays on a phone";',
    )
    page = await page_on_show(creator)
    assert page.width() / page.height() == pytest.approx(390 / 844, abs=0.01)
    assert page.parentWidget().rect().contains(page.geometry())
    await creator.sees("It plays on a phone")
    await creator.click("20×")  # In real time it would outlast the wait for its verdict.
    words = await verdict(creator)
    assert "FAILED" in words
    assert "Not true: the <b>gate</b> opens" in words, words
    assert "1:40 of play" in words
    server.steps = ["Mended."]
    await creator.click("Fix this")
    await creator.sees("Mended.")
    assert "gate</b> opens (checks/it.check.js, line 12)" in server.heard()
    await creator.sees_in_game("#12ab34")


async def test_a_check_that_hangs_floods_or_is_gone_does_not_hold_the_window(
    creator, folder, monkeypatch
):
    await watch(creator, folder, 'await play.press("KeyA", 0.4); for (;;);')
    pid = (await page_on_show(creator)).page().renderProcessPid()
    await creator.sees("0:00 of play")
    await asyncio.sleep(0.3)
    assert usage_of(pid)
    await creator.click("Stop watching")
    await creator.sees_in_game("#12ab34")
    await until(lambda: usage_of(pid) is None)

    await watch(creator, folder, 'for (;;) play.down("KeyA"), play.up("KeyA");')
    assert "FAILED" in await verdict(creator)

    monkeypatch.setattr(watched_tab, "STALL_SECONDS", 1)
    await watch(creator, folder, "for (;;) play.expect(true), console.log('flood');")
    assert "endless loop" in await verdict(creator)

    (folder / "checks/it.check.js").unlink()
    await creator.click("Watch again")
    await creator.sees("The game no longer has this check.")
    await creator.open_tab("Play")
    await creator.sees_in_game("#12ab34")


async def test_leaving_the_tab_or_the_game_ends_a_check(creator, folder):
    for leave in (lambda: creator.open_tab("Console"), lambda: creator.click("Games")):
        await watch(creator, folder, "await play.wait(600);")
        pid = (await page_on_show(creator)).page().renderProcessPid()
        await leave()
        await until(lambda pid=pid: usage_of(pid) is None)
    await creator.find("Open a folder")
