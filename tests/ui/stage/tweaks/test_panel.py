import json
import threading

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QSlider

from studio.base.paths import config_file
from studio.workspace.tweaks.originals import load_moves
from studio.workspace.tweaks.tweak_controller import TweakController
from tests.support.creator import open_window
from tests.support.machine import put
from tests.support.servers.model_server import Say
from tests.support.turns import edit
from tests.support.waiting import until

TWEAKS = """{"version": 1, "tweaks": {
  "size": {"value": 10, "min": 0, "max": 90, "step": 10, "label": "<b>Size</b>", "group": "Box"},
  "sky": {"value": "#12ab34"},
  "');alert(1);('": {"value": false, "label": "Red box"}
}}"""
# The corner is black until a key is pressed, and so shows whether the page was reloaded.
PAGE = """<body style="margin:0"><div id=corner style="width:9px;height:9px;background:#000"></div>
<div id="box" style="height:40px"></div><h1 id="fox" style="margin:99px 9px">Fox</h1>
<script type="module">
const {tweaks} = await (await fetch("tweaks.json")).json();
const now = Object.fromEntries(Object.entries(tweaks).map(([name, each]) => [name, each.value]));
function paint() {
  document.body.style.background = now.sky;
  box.style.width = now.size + "px";
  box.style.background = now["');alert(1);('"] ? "#f00" : "#00f";
}
paint();
onkeydown = e => { corner.style.background = "#fff"; fox.textContent += e.code[0]; };
addEventListener("tweaks", e => { Object.assign(now, e.detail); paint(); e.preventDefault(); });
</script>"""


def saved(folder, name):
    return json.loads((folder / "tweaks.json").read_text())["tweaks"][name]["value"]


async def test_tweaks_change_the_running_game_and_are_saved_beside_the_agents_work(
    qtbot, server, folder
):
    put(folder / "index.html", PAGE)
    file = put(folder / "tweaks.json", TWEAKS)
    async with open_window() as creator:
        creator.window.open_folder(folder)
        await creator.sees_in_game("#12ab34")
        await creator.click("Tweaks")
        slider = await creator.find("<b>Size</b>", QSlider)
        await creator.plays_until(Qt.Key.Key_A, lambda: creator.pixel(4, 4) == "#ffffff")

        QTest.mouseClick(slider, Qt.MouseButton.LeftButton, pos=slider.rect().center())
        await creator.sees_in_game("#0000ff")
        assert creator.game_view.isAncestorOf(creator.window.focusWidget())
        QTest.keyClick(slider, Qt.Key.Key_End)
        await creator.click("Red box")
        await creator.sees_in_game("#ff0000", x=85)
        await creator.click("Sky")
        QTest.keyClick(await creator.find("Sky, lightness"), Qt.Key.Key_End)
        await creator.sees_in_game("#ffffff", x=120)
        await creator.fill("Sky, as a colour code", "35F\r")
        await creator.sees_in_game("#3355ff", x=120)
        moved = TWEAKS.replace('"value": 10', '"value": 90').replace("false", "true")
        await until(lambda: file.read_text() == moved.replace("#12ab34", "#3355ff"))
        await creator.click("Reset Sky")
        await until(lambda: file.read_text() == moved)

        put(file, moved.replace("#12ab34", "#aa00aa"))
        await creator.sees_in_game("#aa00aa", x=120)
        assert not creator.visible("Reset Sky")
        assert (creator.pixel(4, 4), server.requests) == ("#ffffff", [])

        put(config_file("rules.toml"), 'version = 1\ndeny = ["Write(tweaks.json)"]')
        await creator.fill("<b>Size</b>, as a number", "45\r")
        await creator.sees("Not saved. A rule")
        assert saved(folder, "size") == 90
        config_file("rules.toml").unlink()
        await creator.click("Try again")
        await until(lambda: saved(folder, "size") == 45)
        await creator.sees("Saved in the game")
        await (another_day := TweakController(creator.window.workspace.chat.workspace)).refresh()
        assert (another_day.original("size"), another_day.original("sky")) == (10, "#aa00aa")

        go_on, wind = (
            threading.Event(),
            edit("tweaks.json", '"sky"', '"wind": {"value": 3},\n"sky"'),
        )
        server.steps = [
            Say("I will add wind.", [wind], hold=go_on),
            "Windy.",
            edit("tweaks.json", '"value": 3}', '"value": 3, "min": 0, "max": 5}'),
            "Mended.",
        ]
        await creator.say("add wind")
        await until(lambda: server.requests)
        QTest.keyClick(slider, Qt.Key.Key_Home)
        await creator.sees("saved when the agent has finished")
        await creator.sees_in_game("#aa00aa")
        game = creator.window.workspace.game
        await until(lambda: load_moves(game.id, unsaved=True) == {"size": (45, 0)})
        go_on.set()
        await creator.turn_ends()
        assert "tweaks.json, line 3: “wind” is a number, and needs" in server.heard()
        await until(lambda: saved(folder, "size") == 0)
        assert ((await creator.find("Wind", QSlider)).value(), saved(folder, "wind")) == (3, 3)

        await creator.click("Rewind to here")
        mine = await creator.find("Your own changes")
        mine.setCurrentRow(0)
        QTest.keyClick(mine, Qt.Key.Key_Space)
        await creator.click("Rewind")
        await until(lambda: not creator.visible("Wind") and creator.visible("Red box"))

        await creator.click("Sky")
        await creator.fill("Sky, as a colour code", "#777777\r")
    assert saved(folder, "sky") == "#777777"


async def test_a_game_gets_tweaks_from_the_agent_and_is_reloaded_if_it_does_not_listen(
    creator, server, folder
):
    await creator.click("Tweaks")
    await creator.sees("No tweaks yet")
    server.steps = ["Which ones?", "Sorry."]
    await creator.click("Ask the agent to add some")
    await creator.turn_ends()
    assert "add tweaks to this game, in tweaks.json" in server.heard()

    put(folder / "index.html", PAGE.replace('"tweaks", e', '"never", e'))
    put(folder / "tweaks.json", TWEAKS.replace('"max": 90', '"max": "<i>lots</i>"'))
    await creator.sees('tweaks.json, line 2: “size” needs a "max"')
    await creator.click("Fix this")
    await until(lambda: "> tweaks.json, line 2" in server.heard())
    await creator.turn_ends()

    await creator.click("Red box")
    await creator.sees_in_game("#ff0000", x=5)
    await creator.sees("This game restarts to show a change")
    await creator.click("Reset all")
    await creator.sees_in_game("#0000ff", x=5)
    assert not creator.visible("Reset all")
    await creator.click("Undo reset")
    await until(lambda: saved(folder, "');alert(1);('") is True)
    assert not creator.visible("Undo reset")


async def test_a_move_that_a_kill_kept_from_being_saved_is_saved_when_the_game_opens(
    qtbot, server, folder
):
    put(folder / "index.html", PAGE)
    file = put(folder / "tweaks.json", TWEAKS)
    async with open_window() as creator:
        game = creator.studio.open_game(folder)
        await (killed := TweakController(creator.studio.workspace(game))).refresh()
        killed.move("sky", "#3355ff")
        killed.move("size", 90.0)
        await killed.keep_unsaved()
        put(file, TWEAKS.replace('"value": 10', '"value": 20'))  # The agent's change is later.

        creator.window.open_folder(folder)
        await until(lambda: not load_moves(game.id, unsaved=True))
        assert (saved(folder, "sky"), saved(folder, "size")) == ("#3355ff", 20)
        await creator.sees_in_game("#3355ff", x=120)
        await creator.find("Reset Sky")
