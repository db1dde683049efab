import os
import shutil

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog

from studio.base.config.settings import load_settings
from studio.games.library.starters import starters
from studio.models.services import Service
from studio.ui.home.tiles import Tile
from studio.ui.widgets.basic import OneLine
from tests.support.creator import open_window
from tests.support.inspection import SMALLEST
from tests.support.servers.model_server import ModelServer
from tests.support.waiting import until

HEART = (40, 32, "#ff5d7d")  # Only a game in play shows one.


@pytest.mark.parametrize("starter", ["Platformer", "Top-down", "Puzzle"])
async def test_a_starter_plays_with_no_model(qtbot, starter):
    x, y, colour = HEART
    async with open_window() as creator:
        await creator.click(starter)
        await until(lambda: creator.pixel(x, y) not in (None, False, "#ffffff", "#000000"))
        assert creator.pixel(x, y) != colour
        await creator.plays_until(Qt.Key.Key_Return, lambda: creator.pixel(x, y) == colour)
        assert "Click the game to play" in creator.words()
        assert creator.visible("Connect a model")


async def test_a_typed_idea_survives_backing_out_and_a_restart(qtbot, home):
    async with open_window() as creator:
        await creator.type("Message", "a snail race")
        await creator.click("Make it")
        await creator.click("Cancel")
        await creator.find("Make it")
    async with open_window() as creator:
        assert creator.window.home.composer.text == "a snail race"
    assert not (home / "AI Games").exists()


async def test_a_model_on_this_computer_is_found_by_itself(qtbot):
    with ModelServer(["Hello from here."]) as local:
        async with open_window(Service("ollama", "Ollama", "ollama", local.url, False)) as creator:
            await creator.find("Model: m")
            await creator.type("Message", "a snail race")
            await creator.click("Make it")
            await creator.sees("Hello from here.")
            await creator.sees("Nothing to play yet")


async def test_a_server_can_be_disconnected(qtbot, server):
    async with open_window() as creator:
        await creator.find("Model: m")
        await creator.click("Settings")
        await creator.click("Change m")
        await creator.click("Disconnect")
        await creator.click("Disconnect it")
        await creator.sees("None is connected yet")
        await creator.click("Done")
        await creator.find("Connect a model")
    assert load_settings().models == ()


async def test_any_folder_opens_and_is_then_listed_and_searchable(qtbot, folder):
    async with open_window() as creator:
        await creator.click("Open a folder")
        dialog = await until(lambda: isinstance(creator.front, QFileDialog) and creator.front)
        dialog.setDirectory(str(folder))
        dialog.accept()
        await creator.sees_in_game("#12ab34")
        await creator.click("Games")
        await creator.find("game")
        assert os.listdir(folder) == ["index.html"]
        await creator.type("Search your games", "zebra")
        await creator.sees("No game has that in its name")
        shutil.rmtree(folder)
        (await creator.find("Search your games")).clear()
        await creator.click("game")
        await creator.sees("folder is missing")


async def test_the_starters_words_are_whole_in_the_smallest_window(qtbot):
    async with open_window() as creator:
        creator.window.resize(*SMALLEST)
        await creator.find("Godot")
        lines = [
            line
            for tile in creator.window.findChildren(Tile)
            for line in tile.findChildren(OneLine)
        ]
        assert len(lines) == 2 * sum(each.on_home for each in starters())
        await until(lambda: max(line.width() for line in lines) < 110)
        widths = {each: each.fontMetrics().horizontalAdvance(each.text()) for each in lines}
        assert [each.text() for each in lines if widths[each] > each.width()] == []
