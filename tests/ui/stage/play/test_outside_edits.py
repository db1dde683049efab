"""What follows from work in other programs, and what a game tells Home about itself."""

import asyncio

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QImage

from studio.games.library.thumbnails import best_screenshot
from studio.ui.stage.play import thumbnail_keeper
from tests.support.creator import open_window
from tests.support.machine import put
from tests.support.samples.assets import png
from tests.support.turns import read, write
from tests.support.waiting import until


async def test_an_edit_in_another_program_is_offered_and_hides_the_old_error(creator, folder):
    put(folder / "index.html", '<body style="background:#0000ff"><script>fly()</script>')
    await creator.click("New version ready")
    await creator.sees("fly is not defined")
    put(folder / "notes.md", "No part of the game.")
    await asyncio.sleep(0.6)
    assert not creator.visible("New version ready")

    put(folder / "src/main.js", "")
    await creator.find("New version ready")
    assert "fly is not defined" not in creator.words()
    assert (creator.visible("Fix this"), creator.visible("More tabs")[0].text()) == ([], "")


async def test_a_dropped_picture_follows_its_original_after_a_restart(
    qtbot, server, home, tmp_path
):
    (folder := home / "plans").mkdir()
    original, copy = put(tmp_path / "hero.png", png(8, 8)), folder / "assets/hero.png"
    async with open_window() as creator:
        creator.window.open_folder(folder)
        await creator.drop("Stage", original)
        await creator.sees("Added hero.png")
    put(original, png(16, 8))
    async with open_window() as creator:
        creator.window.open_folder(folder)
        await until(lambda: copy.read_bytes() == png(16, 8))
        put(original, png(32, 8))
        await until(lambda: copy.read_bytes() == png(32, 8))


async def test_a_new_game_takes_its_own_title_and_a_picture_of_play(qtbot, server, monkeypatch):
    def thumbnail():
        picture = QImage(game.thumbnail)
        return picture.valid(9, 9) and QColor(picture.pixel(9, 9)).name()

    monkeypatch.setattr(thumbnail_keeper, "_PLAYED_MS", 600)
    page = """<title>Moth Mail</title><body style="background:#12ab34"
        onkeydown="document.body.style.background = '#0000ff'">"""
    async with open_window() as creator:
        game = creator.studio.game_from_idea("a moth postman delivers letters")
        put(game.folder / "index.html", page)
        creator.window.open_folder(game.folder)
        await until(lambda: creator.window.windowTitle().startswith("Moth Mail"))
        await until(lambda: thumbnail() == "#12ab34")
        creator.window.activateWindow()
        await until(creator.window.isActiveWindow)
        await creator.plays_until(Qt.Key.Key_A, lambda: creator.pixel(20, 20) == "#0000ff")
        await until(lambda: thumbnail() == "#0000ff")
        await creator.click("Reload")
        await creator.sees_in_game("#12ab34")
        await creator.click("Games")
        await creator.find("Moth Mail")
        assert thumbnail() == "#0000ff"


def test_a_play_tests_best_picture_is_not_its_title_screen(tmp_path):
    sizes = {"title": 900, "play": 500, "over": 100}
    paths = [str(put(tmp_path / name, "x" * size)) for name, size in sizes.items()]
    assert [best_screenshot(paths[:count]) for count in (0, 1, 3)] == [
        *(None, tmp_path / "title", tmp_path / "play")
    ]


async def test_a_broken_checkpoint_is_marked_and_its_repair_has_another_name(creator, server):
    page = write("index.html", "Go<script src=new.js></script>")
    server.steps = [write("new.js", "fly()"), read("index.html"), page]
    server.steps += ["Done.", write("new.js", "let fly;"), "Fixed."]
    await creator.say("wings")
    await creator.turn_ends()
    await creator.open_tab("Changes")
    model = (await creator.find("Checkpoints")).model()
    await until(lambda: model.rowCount() == 3)
    words = [model.index(row).data().split(", ") for row in range(3)]
    assert [(each[0], each[-1] == "broken") for each in words] == [
        *(("Repair 1: wings", False), ("After: wings", True), ("Before: wings", False))
    ]
