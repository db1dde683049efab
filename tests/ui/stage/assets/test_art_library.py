"""The art library in the window, and pictures that are attached."""

import threading

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from studio.art.credits import read_credits
from studio.art.packs import load_packs
from tests.support.machine import put
from tests.support.samples.art import art_registry, make_zip, no_node_and_no_registry, sheet
from tests.support.servers import registry as registry_module
from tests.support.servers.model_server import Call
from tests.support.waiting import until

GRID = "The art library"


def tile(grid, path):
    row = next((n for n, asset in enumerate(grid.assets) if asset.path == path), -1)
    return grid.visualRect(grid.model().index(row, 0))


async def add(creator, grid, path):
    middle = (await until(lambda: tile(grid, path))).center()
    QTest.mouseClick(grid.viewport(), Qt.MouseButton.LeftButton, pos=middle)
    await creator.click("Add to the game")


async def test_the_creator_gets_the_library_adds_a_zip_and_takes_from_both(
    creator, folder, monkeypatch, tmp_path
):
    put(folder / "assets/snail.svg", "mine")
    await creator.open_tab("Assets")
    await creator.click("Library")
    with no_node_and_no_registry(monkeypatch, tmp_path / "programs"):
        await creator.click("Get the library")
        await creator.click("Get both")
        await creator.sees("The art library is ready")
    await creator.type("Search the library", "snails")
    grid = await creator.find(GRID)
    assert len(grid.assets) == 3
    snail = tile(grid, "noto/snail.svg")
    await until(
        lambda: grid.viewport().grab(snail).toImage().pixelColor(60, 45).name() == "#00ff00"
    )
    await add(creator, grid, "noto/snail.svg")
    await creator.sees("Added snail-2.svg to assets/.")
    assert [each.files for each in read_credits(folder)] == [("assets/snail-2.svg",)]
    await creator.click("Undo")
    await creator.sees("Undid the change")
    assert (read_credits(folder), (folder / "assets/snail.svg").read_text()) == ([], "mine")

    files = {"License.txt": "CC0", "PNG/tile.png": sheet(1, 1, 16)}
    await creator.click("Add a zip")
    await creator.pick_file(make_zip(tmp_path / "Tiles.zip", files))
    await creator.sees("Added Tiles, with 1 item.")
    await creator.click("Add a zip")
    await creator.pick_file(make_zip(tmp_path / "tiles.zip", {"other.png": sheet(1, 1, 16)}))
    await creator.sees("Tiles has the same name")
    await creator.click("Cancel")
    await creator.click("Remove this pack")
    await creator.click("Cancel")
    await add(creator, grid, "tiles/tile.png")
    await creator.sees("Added tile.png to assets/.")
    grid.clearSelection()
    await creator.click("Remove this pack")
    await creator.click("Remove")
    await until(lambda: load_packs()[0].name == "noto")
    assert [each.licence for each in read_credits(folder)] == ["CC0"]
    await creator.click("Back to the game’s assets")
    await creator.sees("2 files")


async def test_the_card_shows_the_download_and_stops_it(talker, server, monkeypatch):
    released = threading.Event()
    monkeypatch.setattr(registry_module._RegistryHandler, "do_GET", lambda _: released.wait(30))
    server.steps[:] = [Call("find_art", {"query": "snail"}), "I drew my own."]
    with art_registry(monkeypatch):
        await talker.say("What art is there?")
        await talker.click("Get the library")
        await talker.sees("Getting the art library")
        await talker.click("Stop the install")
        await talker.sees("Art library not installed")
        await talker.turn_ends()
        released.set()
    assert "draw the art yourself" in str(server.requests[1]["messages"])
    assert load_packs() == []


async def test_an_attached_picture_is_shown_and_saved_under_its_name(
    talker, server, home, tmp_path
):
    put(home / "plans/attachments/hero.png", "an older one")
    server.steps[:] = ["I see it."]
    await talker.drop("Message", put(tmp_path / "hero.png", sheet(4, 1, 16)))
    await talker.find("Remove hero.png")
    await talker.say("What is this?")
    await talker.turn_ends()
    sent = str(server.requests[0]["messages"][-1])
    assert ("data:image/png" in sent, "attachments/hero-2.png" in sent) == (True, True)
    assert (home / "plans/attachments/hero-2.png").read_bytes() == sheet(4, 1, 16)
    assert (home / "plans/attachments/hero.png").read_text() == "an older one"
