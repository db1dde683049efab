"""Making a sound and a picture in Assets, by clicks."""

import json
import threading
from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QComboBox

from studio.models.images.service import KINDS, connected_service
from studio.runtimes.web.preview.qt.asset_renderer import AssetRenderer
from studio.ui.settings.pictures_page import PicturesPage
from studio.workspace.sounds.presets import make_wav
from tests.support.machine import put
from tests.support.servers.picture_server import KEY, MODERATED, PictureServer, figure
from tests.support.settings_pages import open_page
from tests.support.waiting import until

BLUE = (20, 90, 200)


async def make(creator, what):
    await creator.open_tab("Assets")
    await creator.click("Make")
    await creator.choose(what)


async def test_a_sound_is_heard_tried_again_added_and_taken_back(talker, monkeypatch):
    played, play = [], AssetRenderer.play

    async def listening(self, data, name):
        played.append((data, ended := await play(self, data, name)))
        return ended

    monkeypatch.setattr(AssetRenderer, "play", listening)
    old = put(talker.window.workspace.game.folder / "assets/pop.wav", "mine")
    await make(talker, "A sound")
    for each in ("Pop", "Try another", "Try another", "Back"):
        await talker.click(each)
    await talker.sees("Version 2 · ")
    QTest.keyClick(await talker.find("Pitch"), Qt.Key.Key_Right)
    wanted = make_wav("pop", 1, 1)
    await until(lambda: (wanted, True) in played)
    await talker.click("Add to the game")
    await talker.click("Replace")
    await talker.sees("Added pop.wav to assets/.")
    assert old.read_bytes() == wanted
    await talker.click("Undo")
    await until(lambda: old.read_bytes() == b"mine")


async def test_a_service_is_connected_and_one_of_its_pictures_chosen(talker, monkeypatch):
    folder, hold = talker.window.workspace.game.folder, threading.Event()
    steps = [MODERATED, MODERATED, figure(BLUE), figure(BLUE)]
    with PictureServer(steps=steps) as server:
        monkeypatch.setitem(KINDS, "openai", replace(KINDS["openai"], base_url=server.url))
        await make(talker, "A picture")
        await talker.type("Key", "sk-wrong")
        await talker.click("Connect")
        await talker.sees("did not accept the key")
        await talker.fill("Key", f" {KEY}")
        await talker.click("Connect")
        await talker.type("Price", "0,05")
        await talker.click("Use this model")
        await talker.click("Keep the key until I quit")

        await talker.type("What to draw", "A <b>snail")
        await talker.type("The game’s style", "Crayon")
        await talker.click("Make pictures")
        await talker.sees("Pay for pictures?")
        await talker.click("Cancel")
        await talker.sees("Nothing was made.")
        assert server.orders == []
        await talker.click("Make pictures")
        await talker.click("Make 2 pictures")
        await talker.sees("content rules")
        await talker.click("Make pictures")
        await talker.sees("That cost $0.10.")
        server.steps[:] = [lambda handler: hold.wait(20)] * 2
        await talker.click("Make pictures")
        await until(lambda: len(server.orders) == 6)
        await talker.click("Stop")
        await talker.sees("Stopped.")
        hold.set()
    strip = await talker.find("Pictures made")
    second = strip.visualItemRect(strip.item(1)).center()
    QTest.mouseClick(strip.viewport(), Qt.MouseButton.LeftButton, pos=second)
    await talker.type("Name", "../my hero.PNG")
    await talker.click("Add to the game")
    await talker.sees("Added my-hero.png to assets/.")
    assert QImage(folder / "assets/my-hero.png").pixelColor(9, 9).getRgb()[:3] == BLUE
    style = json.loads((folder / "art-style.json").read_text())
    assert style == {"version": 1, "words": "Crayon", "picture": "assets/my-hero.png"}
    assert (talker.window.workspace.chat.spending().usage.cost, server.rejected) == (0.1, [])
    await make(talker, "A picture")
    assert (await talker.find("Pictures made")).count() == 2
    assert (await talker.find("Match the look of")).currentText() == "my-hero.png"
    await talker.click("Close")


async def test_settings_connects_a_server_of_ones_own_and_disconnects_it(qtbot, home, server):
    with PictureServer("local") as own:
        async with open_page(PicturesPage) as creator:
            await creator.sees("This is off.")
            await creator.click("Connect a picture service")
            (await creator.find("Service", QComboBox)).setCurrentIndex(2)
            await creator.fill("Address", f"127.0.0.1:{own.server_port}")
            await creator.click("Connect")
            await creator.click("Use this model")
            await creator.sees("sd-cpp-local at 127.0.0.1")
            assert connected_service() == own.service()
            await creator.click("Disconnect")
            await creator.click("Disconnect it")
            await creator.sees("This is off.")
    assert connected_service() is None
