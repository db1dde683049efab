"""What is played in a real view, with real input, replays in the player's own process."""

import asyncio
import json
import os
import signal
import zlib

import pytest
from msgspec.structs import replace
from PySide6.QtCore import QSize, Qt
from PySide6.QtTest import QTest
from PySide6.QtWebEngineCore import QWebEngineScript

from studio.games.library.starters import find_starter
from studio.runtimes.web.preview.qt.live import recorder
from studio.workspace.bug_reports.files import has_changed_since
from studio.workspace.bug_reports.text import verdict_of
from tests.support.machine import put
from tests.support.waiting import until
from tests.workspace.bug_reports import games

Key = Qt.Key
A_GAMEPAD = """Navigator.prototype.getGamepads = () => [{
  id: 'pad', mapping: 'standard', timestamp: window.stick, axes: [window.stick ?? 0],
  buttons: [{pressed: true, value: 1}],
}, null]"""


def assert_same(report):
    assert (report.failure, report.replayed_state) == ("", report.recording.state)
    assert report.verdict == "same"


async def test_a_frame_driven_game_replays_to_the_last_digit(play):
    await play.open(games.FRAMES_FILES)
    await play.hold(Key.Key_A)
    first = json.loads((await play.recording()).state)
    script = QWebEngineScript()  # There is no real gamepad here.
    script.setSourceCode(A_GAMEPAD)
    script.setInjectionPoint(QWebEngineScript.InjectionPoint.DocumentCreation)
    script.setWorldId(0)
    play.game.page.profile().scripts().insert(script)
    play.view.set_paused(False)
    play.view.reload()
    await until(lambda: len(play.game.loads) == 2)
    await play.takes_input()

    await play.hold(Key.Key_Right, 0.3)
    await play.game.evaluate("window.stick = 0.25")
    play.view.apply_tweaks({"speed": 0.3}, lambda _: None)
    put(play.bench.folder / "tweaks.json", games.FRAMES_FILES["tweaks.json"].replace("0.1", "0.3"))
    play.view.set_paused(True)
    await asyncio.sleep(0.2)
    play.view.set_paused(False)
    play.view.resize(401, 303)
    await play.game.comes_true("innerWidth === 401")
    await play.hold(Key.Key_Right, 0.9)

    report = await play.replayed()
    assert_same(report)
    state = json.loads(report.recording.state)
    assert (first["best"], state["best"]) == (1, 3)  # It began with what the first load saved.
    assert state["x"] > 0 < state["pad"]
    assert [401, 303, 1] in state["seen"]
    assert 1 in [before for before, _ in report.pictures]
    assert not has_changed_since(play.bench.folder, report.recording)
    put(play.bench.folder / "hero.svg", "<svg/>")
    assert has_changed_since(play.bench.folder, report.recording)


async def test_each_load_has_luck_of_its_own(play):
    await play.open({"index.html": "<script>var luck = Math.random()</script>"})
    first = await play.game.evaluate("luck")
    play.view.reload()
    await until(lambda: len(play.game.loads) == 2)
    assert await play.game.evaluate("luck") != first


async def test_a_failed_request_is_still_placed_in_the_games_own_file(play):
    await play.open({"index.html": "<script>\n\nfetch('http://example.invalid/')</script>"})
    [(text, *place)] = await until(lambda: [p for p in play.game.problems if "Uncaught" in p[0]])
    assert ("Failed to fetch" in text, place) == (True, ["index.html", 3])


async def test_a_game_of_timers_with_no_state_is_judged_by_its_picture(play):
    await play.open({"index.html": games.SNAKE})
    for key in (Key.Key_Down, Key.Key_Right, Key.Key_Down):
        await play.hold(key)
    report = await play.replayed()
    assert (report.recording.state, report.verdict) == (None, "same")

    put(play.bench.folder / "index.html", games.SNAKE.replace("slice(0, 6)", "slice(0, 5)"))
    report = await play.replayed(report.recording)
    assert verdict_of(report, files_changed=True) == (
        "The replay does not reach the same picture. "
        "The game’s files have changed since it was played."
    )


async def test_dragging_and_a_form_replay_but_no_password_is_kept(play):
    await play.open({"index.html": games.DRAGGING})
    await play.drag((10, 20), (40, 30), (90, 55))
    await play.drag((110, 160))
    target = play.view.input_target()
    QTest.keyClicks(target, "Ada\t")
    await play.game.comes_true("document.activeElement.name === 'word'")
    QTest.keyClicks(target, "qzq")
    QTest.keyPress(target, "z")
    await play.drag((140, 182))  # The label.
    QTest.keyRelease(target, "z")
    QTest.keyClick(target, Key.Key_Tab)
    QTest.keyClick(target, Key.Key_Return)
    await play.game.comes_true("seen.at(-1)[0] === 'submit'")
    assert await play.game.evaluate("document.forms[0].word.value") == "qzqz"
    await play.game.evaluate("seen = seen.filter((each) => each[1] !== 'word')")
    await play.hold(Key.Key_PageDown)
    await play.game.comes_true("scrollY > 0")
    await asyncio.sleep(0.3)

    report = await play.replayed()
    assert_same(report)
    state, log = json.loads(report.recording.state), zlib.decompress(report.recording.play).decode()
    assert state["at"] == "80px 35px"
    assert state["seen"][-2:] == [["change", "", True], ["submit", "Ada"]]
    assert ("KeyD" in log, "KeyQ" in log, "KeyZ" in log, "qz" in log) == (True, False, False, False)
    assert report.recording.gaps == ("password",)


@pytest.mark.full
async def test_a_finger_on_a_phone_replays(play):
    await play.open({"index.html": games.DRAGGING})
    play.view.resize(400, 422)
    play.view.set_device(QSize(390, 844))
    await until(lambda: len(play.game.loads) == 2)
    await play.takes_input()
    await play.drag((10, 10), (40, 30), (70, 55))
    await play.game.comes_true("seen.some((each) => each[0] === 'touch')")
    report = await play.replayed()
    assert_same(report)
    state = json.loads(report.recording.state)
    assert (state["size"], state["seen"][0][0]) == ([390, 844, 1], "finger")


@pytest.mark.full
async def test_the_platformer_starter_replays(play):
    files = find_starter("platformer").files()
    await play.open({name: source.read_text("utf-8") for name, source in files.items()})
    await play.game.comes_true("!!window.playpen")
    before = await play.game.evaluate("playpen.state()")
    await asyncio.sleep(0.5)
    for key, seconds in ((Key.Key_Space, 0.1), (Key.Key_Right, 0.7), (Key.Key_Space, 0.2)):
        await play.hold(key, seconds)
    report = await play.replayed()
    assert_same(report)
    assert json.loads(report.recording.state)["screen"] != before["screen"]


async def test_a_game_that_cannot_be_replayed_says_so_and_why(play):
    await play.open({"index.html": games.WITH_A_WORKER})
    await play.game.comes_true("level > 0")
    report = await play.replayed()
    assert verdict_of(report, files_changed=False) == (
        "The replay does not reach the same state, perhaps because it does work in the background."
    )
    damaged = await play.replayed(replace(report.recording, play=zlib.compress(b"{}\n[")))
    assert (damaged.verdict, damaged.failure) == ("failed", "That recording has been damaged.")


@pytest.mark.full
async def test_a_game_that_froze_or_crashed_has_its_last_input_and_state(play, monkeypatch):
    monkeypatch.setattr(recorder, "ANSWER_SECONDS", 0.5)
    await play.open({"index.html": games.WALL})
    await play.hold(Key.Key_Right, 0.3)
    await play.hold(Key.Key_F, 0.3)
    frozen, picture = await play.view.last_moments()
    os.kill(play.game.page.renderProcessPid(), signal.SIGKILL)
    await until(lambda: play.game.crashes)
    crashed, _ = await play.view.last_moments()
    assert (frozen.ending, crashed.ending, crashed.play) == ("frozen", "crashed", frozen.play)
    assert picture.pixelColor(5, 5).name() == "#12ab34"

    report = await play.replayed(frozen)
    assert verdict_of(report, files_changed=False) == "The replay freezes too."
    assert json.loads(report.replayed_state)["x"] > 0


async def test_play_past_the_bound_keeps_its_state_and_says_that_there_is_no_replay(
    play, monkeypatch
):
    monkeypatch.setattr(recorder, "MAX_LOG", 600)
    await play.open({"index.html": games.WALL})
    await play.game.comes_true("frames > 100")
    recording = await play.recording()
    assert (recording.play, recording.is_too_long) == (b"", True)
    assert json.loads(recording.state) == {"x": 0, "isHeld": False}
