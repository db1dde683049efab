"""Opening, slicing, renaming and replacing pictures, and swapping the hero, by clicks and keys."""

import json

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from studio.art.credits import read_credits
from tests.support.creator import open_window
from tests.support.inspection import SMALLEST, flaws
from tests.support.machine import put
from tests.support.samples.art import art_registry
from tests.support.samples.assets import png
from tests.support.samples.sheets import BLUE, GREEN, RED, aseprite_json, strip_of
from tests.support.servers.model_server import Say
from tests.support.waiting import until
from tests.ui.stage.assets.test_tab import GRID, click_tile

PINK = "#ff00fe"


@pytest.fixture
def folder(home):
    put(home / "game/assets/sky.png", png(30, 30, "#12ab34"))
    return put(home / "game/index.html", '<body style="background:url(assets/sky.png)">').parent


async def open_picture(creator, name):
    await click_tile(await creator.find(GRID), name)
    await creator.click("Open")
    return await creator.find("The picture")


async def loop_of(creator, count):
    """Watch the animation until it has shown this many colours, and return them."""
    animation, seen = await creator.find("The animation"), set()

    def look():
        seen.add(animation.grab().toImage().pixelColor(48, 48).name())
        return len(seen) >= count

    await until(look)
    return seen


def shows(creator, colour):
    picture = creator.game_view and creator.game_view.picture()
    pixel = bytes.fromhex(colour[1:])[::-1] + b"\xff"
    return picture and pixel * 6 in bytes(picture.convertedTo(picture.Format.Format_RGB32).bits())


async def test_a_sheet_is_zoomed_sliced_watched_and_told(talker, server, home):
    creator, assets = talker, home / "plans/assets"
    put(assets / "walk.png", strip_of(RED, GREEN, BLUE, RED))
    put(assets / "bat.png", strip_of(RED, GREEN, BLUE))
    tag = ("rest", 2, 2, "forward")
    put(assets / "bat.json", aseprite_json("bat.png", 3, tag, as_array=True))
    await creator.open_tab("Assets")
    canvas = await open_picture(creator, "walk.png")
    await creator.sees("Check the frames, then save.")
    assert (await creator.find("Frames")).value() == 4
    assert await loop_of(creator, 3) == {RED, GREEN, BLUE}
    fitted = canvas.zoom
    await creator.click("Zoom in")
    QTest.keyClick(canvas, "+")
    assert canvas.zoom > fitted > 1
    middle = canvas.picture_rect().center().toPoint() + QPoint(0, 3)
    seen = canvas.viewport().grab().toImage()
    edge = middle - QPoint(round(canvas.zoom), 0)  # Where the green square ends.
    assert {seen.pixelColor(edge - QPoint(x, 0)).name() for x in range(2, 30)} == {GREEN}
    await creator.click("Fit")
    assert canvas.zoom == fitted

    await creator.fill("Frames", "2")
    assert await loop_of(creator, 2) == {RED, GREEN}
    await creator.click("Save the frames")
    await creator.sees("2 frames, from walk.json")
    await until(lambda: not flaws(creator.window))
    QTest.keyClick(canvas, Qt.Key.Key_Escape)

    await open_picture(creator, "bat.png")
    await creator.sees("3 frames, from bat.json")
    QTest.keyClick(await creator.find("Animation"), Qt.Key.Key_Down)
    assert await loop_of(creator, 1) == {BLUE}
    assert not creator.visible("Use as the hero")

    server.steps = [Say("Nice.")]
    await creator.say("look")
    await creator.turn_ends()
    assert "The creator sliced it. The JSON file beside it lists 2 frames" in str(server.requests)


async def test_the_game_works_after_a_rename_and_a_replacement(creator, folder, tmp_path):
    creator.window.resize(*SMALLEST)
    page = folder / "index.html"
    await creator.open_tab("Assets")
    await click_tile(grid := await creator.find(GRID), "sky.png")
    QTest.keyClick(grid, Qt.Key.Key_F2)
    await creator.type("New name", "Night sky\r")
    await creator.sees("Renamed sky.png to Night-sky.png. Updated index.html.")
    await click_tile(grid, "Night-sky.png")
    await until(lambda: not flaws(creator.window))
    await creator.click("Rename or replace")
    await creator.choose("Replace")
    await creator.pick_file(put(tmp_path / "new.bmp", strip_of(BLUE, side=90, kind="BMP")))
    await creator.click("Keep its size")
    await creator.sees("It is now Night-sky.bmp.")
    await creator.open_tab("Play")
    await creator.sees_in_game(BLUE)

    page.write_text(page.read_text() + '<script>name + ".bmp"</script>')
    await creator.open_tab("Assets")
    await open_picture(creator, "Night-sky.bmp")
    await creator.click("Rename…")
    await creator.type("New name", "day\r")
    await creator.sees("cannot update (index.html, line 1)")
    await creator.click("Rename anyway")
    await creator.sees("assets/day.bmp")
    await creator.click("Undo")
    await creator.sees("assets/Night-sky.bmp")
    await creator.click("Replace…")
    await creator.pick_file(put(tmp_path / "wide.png", png(20, 20, RED)))
    await creator.click("Fit it")
    await creator.sees("Replaced Night-sky.bmp with wide.png.")
    await creator.sees("90×90 px")
    await creator.open_tab("Play")
    await creator.sees_in_game(RED)


async def test_a_starters_hero_is_swapped_with_no_model(qtbot, tmp_path, monkeypatch):
    put(tmp_path / "My Cat.json", aseprite_json("My Cat.png", 2))
    cat = put(tmp_path / "My Cat.png", strip_of(PINK, PINK))
    async with open_window() as creator:
        await creator.click("Platformer")
        await until(lambda: creator.game_view)
        game = creator.window.workspace.game.folder

        def hero():
            return json.loads((game / "tweaks.json").read_text())["tweaks"]["heroPicture"]["value"]

        await creator.click("Tweaks")
        await creator.click("Your own picture")
        await creator.choose("A file on my computer")
        await creator.pick_file(cat)
        await until(lambda: shows(creator, PINK))
        assert hero() == "assets/My-Cat.json"

        await creator.click("Your own picture")
        await creator.choose("From the art library")
        with art_registry(monkeypatch):
            await creator.click("Get the library")
            await creator.sees("The art library is ready")
        await creator.type("Search the library", "snail")
        await click_tile(await creator.find("The art library"), "snail.svg")
        await creator.click("Use as the hero")
        await until(lambda: hero() == "assets/snail.svg" and creator.visible("Tweaks"))
        await until(lambda: not shows(creator, PINK))
        assert [each.files for each in read_credits(game)] == [("assets/snail.svg",)]

        await creator.open_tab("Assets")
        await creator.click("Back to the game’s assets")
        await click_tile(await creator.find(GRID), "My-Cat.png")
        await creator.click("Use as the hero")
        await until(lambda: creator.visible("Tweaks") and shows(creator, PINK))
        await creator.click("Your own picture")
        await creator.choose("No picture")
        await until(lambda: hero() == "" and not shows(creator, PINK))
