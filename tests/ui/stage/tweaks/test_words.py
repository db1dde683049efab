import json

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QComboBox

from studio.games.library.create import create_named
from studio.games.library.starters import find_starter
from tests.support.creator import open_window
from tests.support.waiting import until


async def test_a_title_and_a_choice_change_in_the_running_game_and_are_saved(qtbot, tmp_path):
    game = create_named(tmp_path, "Picnic", find_starter("tower-defence"))

    def saved():
        tweaks = json.loads((game / "tweaks.json").read_bytes())["tweaks"]
        return tweaks["title"]["value"], tweaks["season"]["value"]

    async with open_window() as creator:
        creator.window.open_folder(game)
        await until(lambda: creator.pixel(20, 20) not in (None, False, "#ffffff", "#000000"))
        await creator.click("Tweaks")
        await creator.fill("Title", "Snow day")
        QTest.keyClick(await creator.find("Season", QComboBox), Qt.Key.Key_End)
        await until(lambda: saved() == ("Snow day", "winter"))
        assert "restarts" not in creator.words()
