"""“That was a bug”, from one key to a check that fails before the fix and passes after."""

import asyncio
import json
import os
import signal
from functools import partial

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from PySide6.QtWebEngineWidgets import QWebEngineView

from studio.base.records import events
from studio.base.records.recording import decode_recording, report_in
from studio.games.library.starters import find_starter
from studio.workspace.checks.running import check_game
from tests.support.creator import open_window
from tests.support.inspection import SMALLEST, flaws
from tests.support.machine import put
from tests.support.servers.model_server import Call
from tests.support.waiting import until
from tests.ui.stage.play.test_tab import comes_true
from tests.workspace.bug_reports.games import FIXED_WALL, WALL

CHECK = """export default async function (play) {
  await play.replay("%s");
  play.expect((await play.state()).x <= 40, "the wall holds");
}"""

EDGE_CHECK = """export const title = "The fox stops at the edge";
export default async function (play) {
  await play.replay("%s");
  play.expect((await play.state()).fox.x > 0, "the fox is in the world");
}"""


@pytest.fixture
def folder(home):
    return put(home / "game/index.html", WALL).parent


async def walk_through_the_wall(creator):
    console = creator.window.workspace.stage.console
    await creator.plays_until(Qt.Key.Key_Right, lambda: console.game_lines(9))
    QTest.keyPress(creator.game_view.input_target(), Qt.Key.Key_Right)
    await asyncio.sleep(1.3)


async def test_a_bug_goes_from_one_key_to_a_check_that_lasts(creator, server, folder, tmp_path):
    page = creator.window.workspace
    await walk_through_the_wall(creator)
    QTest.keyClick(creator.game_view.input_target(), Qt.Key.Key_F8)
    await creator.find("Remove: Bug report, trying the replay…")
    assert page.stage.play.commands["pause"].isChecked()
    name = page.pane.composer.files[0].name

    def replay(seconds):
        return {"do": "replay", "text": name, "seconds": seconds}

    steps = [replay(1), {"do": "picture"}, replay(0), {"do": "wait", "seconds": 1}, replay(60)]
    server.steps[:] = [Call("play", {"steps": steps}), "I see it."]
    await creator.say("I walked through the wall")  # Send waits for the replay.
    await creator.turn_ends()
    await creator.sees("The replay reaches the same state.")

    history = page.chat.history()
    [message] = [each for each in history if isinstance(each, events.UserMessage)]
    recording = decode_recording(name, (folder / "checks/replays" / name).read_bytes())
    assert len(message.pictures) >= 2
    assert json.loads(recording.state)["x"] > 100
    heard = json.dumps(server.requests[0], ensure_ascii=False)
    for words in ("through the wall", "isHeld", "> walking from 0 (index.html:", "play.replay("):
        assert words in heard
    assert "files have changed" not in heard

    [result] = [each for each in history if isinstance(each, events.ToolResult)]
    _, before, _, end, waited, start = (
        each.partition(")")[2] for each in f"\n{result.text}".replace("\n  ", " ").split("\n")
    )
    assert ("x" in before, "reaches the same state" in before) == (True, False)
    assert "The replay reaches the same state." in end
    assert waited.strip() == "Changed: isHeld true → false"  # The held key was let go.
    assert '"x":0' in start or "→ 0" in start

    put(folder / "checks/wall.check.js", CHECK % name)
    [failed] = (await check_game(page.chat.workspace, [], tmp_path)).checks
    assert (failed.ok, failed.message, failed.line) == (False, "Not true: the wall holds", 3)
    put(folder / "index.html", FIXED_WALL)
    [passed] = (await check_game(page.chat.workspace, [], tmp_path)).checks
    assert (passed.ok, passed.message, passed.gave_input) == (True, "", True)


async def test_the_button_reports_a_crash_and_the_report_can_be_removed(creator, server, folder):
    await walk_through_the_wall(creator)
    process = creator.game_view.findChild(QWebEngineView).page().renderProcessPid()
    os.kill(process, signal.SIGKILL)
    await creator.sees("The game crashed")
    await creator.click("That was a bug")
    await creator.click("Remove: Bug report, trying the replay…")
    await until(lambda: not creator.window.workspace.stage.play.bug_reporter._tasks)
    await creator.click("Undo removing the attachment")

    put(folder / "index.html", FIXED_WALL)
    server.steps[:] = ["Let me look."]
    await creator.click("Send")
    await creator.turn_ends()
    await creator.sees("The replay has not been tried yet. The game’s files have changed")
    for words in ("The game had crashed.", "files have changed since", "> walking from 0"):
        assert words in server.heard()


async def test_a_report_from_another_tab_shows_the_game_and_has_its_picture(creator):
    creator.window.resize(*SMALLEST)
    play = creator.window.workspace.stage.play
    await until(lambda: creator.visible("That was a bug")[0].text().strip() == "That was a bug")
    await creator.open_tab("Console")
    play.commands["bug"].trigger()
    await creator.find("Remove: Bug report, trying the replay…")
    [file] = creator.window.workspace.pane.composer.files
    [(_, picture)] = report_in(file.name, file.data).pictures
    assert QImage.fromData(picture.data).pixelColor(20, 20).name() == "#12ab34"
    assert (play.isVisible(), play.commands["pause"].isChecked()) == (True, True)
    assert flaws(creator.window) == []


@pytest.mark.full
async def test_a_starters_bug_met_in_a_scene_is_mended_and_its_check_can_be_watched(
    qtbot, server, home
):
    folder = home / "fox"
    for name, source in find_starter("platformer").files().items():
        if name.parts[0] != "checks":
            put(folder / name, source.read_text("utf-8"))
    mended = (folder / "rules.js").read_text("utf-8")
    put(folder / "rules.js", mended.replace("fox.vx * dt, FOX.halfWidth,", "fox.vx * dt, -999,"))

    async with open_window() as creator:
        creator.window.open_folder(folder)
        view, page = await until(lambda: creator.game_view), creator.window.workspace
        while not await view.scenes():
            await asyncio.sleep(0.1)
        await creator.click("Start from…")
        await creator.choose("Level 1")
        await comes_true(creator, "playpen.state().screen === 'play'")
        go_left = partial(QTest.keyPress, view.input_target(), Qt.Key.Key_Left)
        await comes_true(creator, "playpen.state().fox.x < -30", go_left)
        await creator.click("That was a bug")
        await until(lambda: creator.visible("Remove: Bug report, with replay"), 120)

        source = EDGE_CHECK % page.pane.composer.files[0].name
        server.steps[:] = [
            Call("write_file", {"path": "checks/edge.check.js", "content": source}),
            Call("run_checks", {"names": ["edge"]}),
            Call("read_file", {"path": "rules.js"}),
            Call("write_file", {"path": "rules.js", "content": mended}),
            "Mended.",
        ]
        await creator.say("The fox walked off the edge")
        await creator.turn_ends()
        assert "Not true: the fox is in the world" in server.heard()
        await creator.click("Passed: The fox stops at the edge")
        await until(lambda: creator.visible("Back to my game"), 60)
        assert "PASSED" in creator.words()
