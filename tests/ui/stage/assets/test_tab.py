"""The Assets tab, by drops, clicks and keys."""

import threading
from pathlib import Path

import pytest
import qtawesome
from PySide6.QtCore import QObject, Qt, QUrl, Slot
from PySide6.QtGui import QDesktopServices, QImage
from PySide6.QtTest import QTest

from studio.ui.stage.assets.controller import AssetController
from tests.support.machine import put
from tests.support.samples.assets import png, wav, zipped
from tests.support.servers.model_server import Say
from tests.support.turns import run
from tests.support.waiting import until

FONT = next(Path(qtawesome.__file__).parent.glob("fonts/codicon*.ttf"))
PAGE = '<body style="background:#12ab34 url(assets/My-Hero.png)">'
GRID = "The game’s assets"


class Desktop(QObject):
    shown = None

    @Slot(QUrl)
    def show(self, url):
        self.shown = Path(url.toLocalFile())


@pytest.fixture
def folder(home):
    return put(home / "game/index.html", PAGE).parent


def tile(grid, name):
    row = next((n for n, asset in enumerate(grid.assets) if asset.name == name), -1)
    return grid.visualRect(grid.model().index(row, 0))


async def click_tile(grid, name):
    middle = (await until(lambda: tile(grid, name))).center()
    QTest.mouseClick(grid.viewport(), Qt.MouseButton.LeftButton, pos=middle)


def thumbnail(grid, name):
    return grid.viewport().grab(tile(grid, name)).toImage().pixelColor(60, 45).name()


async def test_dropped_art_is_shown_played_told_and_reloaded(creator, server, folder, tmp_path):
    hero = put(tmp_path / "My Hero.png", png(48, 32))
    pack = zipped({"jump.wav": wav(20), "tune.mid": "MThd", "torn.png": png()[:30]})
    dropped = (hero, put(tmp_path / "pack.zip", pack), FONT)
    assert await creator.drop("The game", *dropped) == Qt.DropAction.CopyAction
    await creator.sees("Added 5 files to assets/.")
    await creator.sees("tune.mid: The game cannot play MIDI files. Save it as OGG, MP3 or")
    grid = await creator.find(GRID)
    await until(lambda: thumbnail(grid, "My-Hero.png") == "#ff0000")

    await creator.type("Search assets", "torn")
    await click_tile(grid, "torn.png")
    await creator.sees("Can’t be opened")
    await creator.fill("Search assets", "sound")
    await click_tile(grid, "jump.wav")
    await creator.sees("20 s · ")
    await creator.click("Silence")
    await creator.find("Listen")
    await creator.click("Use in the game")
    await creator.sees("Use assets/pack/jump.wav ")
    await creator.open_tab("Play")
    await creator.sees_in_game("#ff0000")

    put(tmp_path / "hero.tmp", png(colour="#0000ff")).replace(hero)
    await creator.sees_in_game("#0000ff")
    put(folder / "assets/My-Hero.png", png(7, 5, "#ffff00"))
    await creator.sees_in_game("#ffff00")

    # What the agent has half made waits, as any new version does.
    put(folder / "next.bin", png(colour="#ff00ff"))
    hold, loads = threading.Event(), []
    server.steps[:] = [run("cp next.bin assets/My-Hero.png"), Say("Not yet", hold=hold)]
    workspace = creator.window.workspace
    workspace.stage.play.game_screen.restarted.connect(lambda: loads.append(1))
    controller = workspace.context.findChild(AssetController)
    before = controller.inventory
    await creator.say("for jumping")
    await until(lambda: controller.inventory != before)
    await creator.sees("Sent with the details of your assets")
    assert "assets/pack/jump.wav: sound, 20 s, load it as" in server.heard()
    assert "My-Hero.png: picture, 7×5 px" in workspace.chat.history()[1].assets[-1]
    await creator.click("Stop")
    hold.set()
    await creator.find("New version ready")
    await until(lambda: not controller._background)
    assert not loads
    await creator.click("New version ready")
    await creator.sees_in_game("#ff00ff")


async def test_files_are_chosen_replaced_removed_and_brought_back(talker, tmp_path):
    assets = talker.window.workspace.game.folder / "assets"
    await talker.open_tab("Assets")
    await talker.sees("No pictures, sounds or fonts yet")
    await talker.click("Add")
    await talker.choose("Files or zips")
    await talker.pick_file(put(tmp_path / "<b>a.psd", "first"))
    await talker.sees("Added b-a.psd to assets/.")
    await talker.drop(GRID, put(tmp_path / "other/b-a.psd", "second"))
    await talker.sees("The game already has b-a.psd.")
    await talker.click("Replace")
    await talker.find("Undo")
    assert (assets / "b-a.psd").read_text() == "second"

    grid = await talker.find(GRID)
    await click_tile(grid, "b-a.psd")
    QDesktopServices.setUrlHandler("file", desktop := Desktop(), "show")
    await talker.click("Show folder")
    QDesktopServices.unsetUrlHandler("file")
    assert desktop.shown == assets
    QTest.keyClick(grid, Qt.Key.Key_Delete)
    await talker.sees("No pictures, sounds or fonts yet")
    await talker.click("Undo")
    await talker.sees("Undid the change to b-a.psd.")
    assert (assets / "b-a.psd").read_text() == "second"

    await talker.drop("Chat", put(tmp_path / "sketch.png", png(40, 30)))
    await talker.find("Remove sketch.png")
    await talker.click("Add")
    await talker.choose("The last picture in the chat")
    await talker.sees("Added chat-picture.png")
    assert QImage(assets / "chat-picture.png").size().toTuple() == (40, 30)
