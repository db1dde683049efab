"""The guide's steps for making a starter one's own, by clicks and keys, with no model."""

import asyncio
import json

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from tests.support.creator import open_window
from tests.support.inspection import SMALLEST
from tests.support.machine import put
from tests.support.samples.assets import png
from tests.support.waiting import until
from tests.ui.stage.assets.test_sprites import PINK, shows

LEFT = Qt.MouseButton.LeftButton


async def page_shows(creator, words):
    """Wait for words in the game's page, also through a reload."""
    seen = []

    def look():
        creator.game_view.run_script("document.body?.innerText", seen.append)
        return any(words in str(each) for each in seen)

    await until(look, 60)


async def paint(creator, tile, first, last):
    tiles, grid = await creator.find("Tiles"), await creator.find("The level’s map")
    [item] = tiles.findItems(tile, Qt.MatchFlag.MatchExactly)
    QTest.mouseClick(tiles.viewport(), LEFT, pos=tiles.visualItemRect(item).center())
    QTest.mousePress(grid, LEFT, pos=grid.place_of(first).center())
    QTest.mouseMove(grid, grid.place_of(last).center())
    QTest.mouseRelease(grid, LEFT, pos=grid.place_of(last).center())


@pytest.mark.full
async def test_the_platformer_gets_a_new_title_hero_and_level(qtbot, tmp_path):
    """Leaves a screenshot of each step in its temporary folder."""

    async def keep(name):
        await asyncio.sleep(1)
        assert creator.window.grab().save(str(tmp_path / f"step-{name}.png"))
        assert not creator.visible("Fix this"), creator.words()

    async with open_window() as creator:
        creator.window.resize(*SMALLEST)
        await keep("1-home")
        await creator.click("Platformer")
        await until(lambda: creator.game_view, 60)
        await page_shows(creator, "Firefly Fox")
        game = creator.window.workspace.game.folder

        await creator.click("Tweaks")
        await creator.fill("Title", "Pink Parade")
        await page_shows(creator, "Pink Parade")
        await creator.sees("Saved")
        await until(lambda: creator.window.windowTitle().startswith("Pink Parade"))
        await keep("2-title")

        assert not shows(creator, PINK)
        await creator.click("Your own picture")
        await creator.choose("A file on my computer…")
        await creator.pick_file(put(tmp_path / "My hero.png", png(24, 32, PINK)))
        await until(lambda: shows(creator, PINK), 60)
        await asyncio.sleep(3)  # The game reloads for a new file.
        await until(lambda: shows(creator, PINK), 60)
        await keep("3-hero")

        await creator.open_tab("Levels")
        await creator.click("Add a level")
        await creator.click("More for this level")
        await creator.choose("Clear the map")
        await keep("4-new-level")
        await paint(creator, "Island", (0, 9), (14, 9))
        await paint(creator, "Firefly", (5, 8), (7, 8))
        await paint(creator, "Lantern", (12, 8), (12, 8))
        await keep("5-painted")

        await creator.click("Play this level")
        await page_shows(creator, "Level 4")
        await until(lambda: shows(creator, PINK), 60)
        await creator.sees("Starts from “Level 4”")
        await keep("6-playing")
        target = creator.game_view.input_target()
        QTest.mouseClick(target, LEFT)
        QTest.keyPress(target, Qt.Key.Key_Right)
        try:
            await page_shows(creator, "Play again")
        finally:
            await keep("7-won")
        QTest.keyRelease(target, Qt.Key.Key_Right)

    levels = json.loads((game / "levels.json").read_bytes())["levels"]
    tweaks = json.loads((game / "tweaks.json").read_bytes())["tweaks"]
    assert [row.rstrip() for row in levels[3]["rows"][8:10]] == ["  F  ***    L", "=" * 15]
    assert tweaks["title"]["value"] == "Pink Parade"
