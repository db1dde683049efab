import json

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QTabBar

from tests.support.creator import open_window
from tests.support.inspection import SMALLEST, flaws
from tests.support.machine import put
from tests.support.servers.model_server import Say
from tests.support.waiting import until

Key, CTRL, SHIFT = Qt.Key, Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.ShiftModifier
LEFT, RIGHT = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton
LEVELS = {
    "legend": {".": {"name": "Floor"}, "#": {"name": "Rock"}, "H": {"name": "Hero", "one": True}},
    "levels": [
        {"name": "Cave", "rows": ["H...", "....", "...."], "check": "open", "sky": "#12ab34"},
        {"rows": ["H..."], "check": "open", "sky": "#3355ff"},
    ],
}
PAGE = """<script type="module">
const {levels} = await (await fetch("levels.json")).json();
const start = (level) => { document.body.style.background = level.sky; };
start(levels[0]);
window.playpen = {
  state: () => ({ isOpen: !levels[1].rows[0].includes("#") }),
  scenes: Object.fromEntries(levels.map((level, i) => [`level-${i + 1}`, () => start(level)])),
};
</script>"""
CHECK = """export const title = "The way is open";
export default async (play) => {
  await play.until((now) => now);
  play.expect((await play.state()).isOpen, "no rock is in the way");
};"""


def click(grid, cell, button=LEFT):
    QTest.mouseClick(grid, button, pos=grid.place_of(cell).center())


async def from_menu(creator, entry):
    await creator.click("More for this level")
    await creator.choose(entry)


async def test_levels_are_painted_and_arranged_by_mouse_and_keys(qtbot, server, home):
    file = put(home / "maps/levels.json", json.dumps(LEVELS, indent=2))

    async def saved():
        await creator.click("Save")
        await creator.sees("Saved.")
        return json.loads(file.read_text())["levels"]

    async with open_window() as creator:
        creator.window.resize(*SMALLEST)
        creator.window.open_folder(file.parent)
        await until(
            lambda: creator.window.workspace and creator.window.workspace.context.levels_path
        )
        await creator.open_tab("Levels")
        grid = await creator.find("The level’s map")
        await until(lambda: not flaws(creator.window))
        QTest.mousePress(grid, LEFT, pos=grid.place_of((0, 1)).center())
        QTest.mouseMove(grid, grid.place_of((3, 1)).center())
        QTest.mouseRelease(grid, LEFT, pos=grid.place_of((3, 1)).center())
        await creator.click("Fill")
        click(grid, (0, 2))
        click(grid, (3, 2), RIGHT)
        click(grid, (2, 0))
        await creator.click("Undo")
        assert (await saved())[0] == LEVELS["levels"][0] | {"rows": ["H...", "####", "###."]}

        await creator.click("Erase")
        click(grid, (0, 0))
        await creator.sees("This level still needs its Hero.")
        QTest.keyClick(grid, Key.Key_3)
        for key in (Key.Key_Space, Key.Key_Right, Key.Key_Space, Key.Key_Down, Key.Key_Delete):
            QTest.keyClick(grid, key)
        for key in (Key.Key_2, Key.Key_Up, Key.Key_Right):
            QTest.keyClick(grid, key)
        QTest.keyClick(grid, Key.Key_Right, SHIFT)
        QTest.keyClick(grid, Key.Key_Z, CTRL)
        QTest.keyClick(grid, Key.Key_Z, CTRL | SHIFT)
        assert (await saved())[0]["rows"] == [".H##", "#.##", "###."]

        await creator.click("Add a level")
        await creator.sees("The new level begins as a copy.")
        await from_menu(creator, "Clear")
        await from_menu(creator, "Rename")
        await creator.fill("Name of the level", "Pit\r")
        await until(lambda: creator.front is creator.window)
        await from_menu(creator, "Resize")
        await creator.fill("Height", "2")
        await creator.click("Resize")
        await until(lambda: grid.width() == 2 * grid.height())
        QTest.keyClick(await creator.find("Level"), Key.Key_Home)
        await from_menu(creator, "Remove")
        assert await saved() == [
            LEVELS["levels"][1],
            LEVELS["levels"][0] | {"name": "Pit", "scene": "level-2", "rows": [".H..", "...."]},
        ]

        put(file, bad := '{"legend": {".": {}},\n"levels": [{"rows": 3}]}')
        await creator.sees('levels.json, line 2: Level 1 needs "rows"')
        await creator.press(Key.Key_S, CTRL)
        await creator.click("Open the file")
        await creator.sees("Line 2")
    assert file.read_text() == bad


async def test_a_level_is_played_and_a_failed_check_warns(creator, server, folder):
    tabs = await creator.find("Stage", QTabBar)
    levels = list(map(tabs.tabText, range(tabs.count()))).index("Levels")
    assert not tabs.isTabVisible(levels)
    put(folder / "levels.json", json.dumps(LEVELS))
    put(folder / "index.html", PAGE)
    put(folder / "checks/open.check.js", CHECK)
    await creator.click("Reload")
    await until(lambda: tabs.isTabVisible(levels))
    await creator.open_tab("Levels")
    grid = await creator.find("The level’s map")
    QTest.keyClick(await creator.find("Level"), Key.Key_Down)
    click(grid, (2, 0))
    await creator.click("Play this level")
    await creator.sees_in_game("#3355ff")
    await creator.sees("Your level may no longer be winnable")

    await creator.open_tab("Levels")
    await creator.sees("This level may no longer be winnable")
    await creator.click("Watch the check")
    await creator.sees("no rock is in the way")
    await creator.open_tab("Levels")
    server.steps = [Say("It cannot be won.")]
    await creator.click("Ask the agent")
    await creator.turn_ends()
    assert "no rock is in the way" in server.heard()
    await creator.click("Undo")
    await creator.click("Save")
    await creator.sees("Saved. Its check passed.")
