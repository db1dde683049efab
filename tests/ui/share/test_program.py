import zipfile

import pytest

from tests.support.creator import open_window
from tests.support.samples.godot import use_godot, write_game
from tests.support.waiting import until


@pytest.mark.full
async def test_a_godot_game_becomes_a_program_or_asks_for_its_templates(qtbot, home, monkeypatch):
    use_godot(monkeypatch)
    async with open_window() as creator:
        creator.window.open_folder(write_game(home / "box"))
        await creator.click("Share")
        await creator.click("A program")
        (await creator.find("For")).setCurrentText("Windows")
        await creator.click("Export")
        await creator.sees("export templates aren’t installed yet")
        await creator.click("Later")
        await creator.sees("The game was not exported")
        await creator.click("Back")
        (await creator.find("For")).setCurrentText("Linux")
        await creator.click("Export")
        await until(lambda: "It passed every check." in creator.words(), 120)
    assert "box.x86_64" in zipfile.ZipFile(home / "box.zip").namelist()
