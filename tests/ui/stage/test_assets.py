"""The Assets tab, and the browser that decodes for it."""

import asyncio
import os
import signal
import socket
import threading
from pathlib import Path

import pytest
import qtawesome
from PySide6.QtCore import QBuffer, QObject, Qt, QUrl, Slot
from PySide6.QtGui import QDesktopServices, QImage
from PySide6.QtTest import QTest

from studio.runtimes.web.preview.qt.asset_renderer import AssetRenderer
from studio.ui.stage.assets.feed import AssetFeed
from studio.workspace.assets.formats import unusable_format
from tests.support.assets import png, wav, zipped
from tests.support.machine import put
from tests.support.model_server import Say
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
    feed = workspace.context.findChild(AssetFeed)
    before = feed.stock
    await creator.say("for jumping")
    await until(lambda: feed.stock != before)
    await creator.sees("Sent with the details of your assets")
    assert "assets/pack/jump.wav: sound, 20 s, load it as" in server.heard()
    assert "My-Hero.png: picture, 7×5 px" in workspace.chat.history()[1].assets[-1]
    await creator.click("Stop")
    hold.set()
    await creator.find("New version ready")
    await until(lambda: not feed._chores)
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
    await talker.find("Remove picture")
    await talker.click("Add")
    await talker.choose("The last picture in the chat")
    await talker.sees("Added chat-picture.png")
    assert QImage(assets / "chat-picture.png").size().toTuple() == (40, 30)


async def test_the_real_browser_refuses_just_the_formats_that_are_named(qtbot):
    def saved_as(kind):
        (buffer := QBuffer()).open(QBuffer.OpenModeFlag.WriteOnly)
        assert QImage.fromData(png(16, 16)).save(buffer, kind)
        return bytes(buffer.data().data())

    sampler = AssetRenderer()
    files = [("picture", kind, saved_as(kind)) for kind in ("png", "jpg", "webp", "ico", "tiff")]
    files += [("wave", "wav", wav(0.1, *how)) for how in ((1, 16), (3, 32), (3, 64), (2, 4))]
    try:
        for drawing, ending, data in [*files, ("font", "ttf", FONT.read_bytes())]:
            drawn = await sampler.draw(drawing, data, "", 40, 30)
            assert bool(drawn) != bool(unusable_format(f"a.{ending}", data)), data[:40]
        for ending, kind in {
            "mp3": "audio/mpeg",
            "ogg": "audio/ogg; codecs=vorbis",
            "flac": "audio/flac",
            "webm": "video/webm; codecs=vp9",
            "m4a": "audio/mp4; codecs=mp4a.40.2",
            "aac": "audio/aac",
            "aiff": "audio/aiff",
            "mid": "audio/midi",
            "ogv": "video/ogg; codecs=theora",
            "mov": "video/mp4; codecs=avc1.42E01E",
        }.items():
            said = asyncio.get_running_loop().create_future()
            sampler._page.runJavaScript(f"new Audio().canPlayType('{kind}')", 0, said.set_result)
            assert bool(await said) != bool(unusable_format(f"a.{ending}")), ending
        assert await sampler.play(wav(0.05), "audio/wav")
        assert not await sampler.play(b"no sound", "audio/wav")
    finally:
        sampler.release()


async def test_a_picture_loads_nothing_and_a_crash_or_a_hang_costs_one_preview(
    qtbot, tmp_path, monkeypatch
):
    sampler, secret = AssetRenderer(), put(tmp_path / "secret.png", png())
    with socket.create_server(("127.0.0.1", 0)) as site:
        site.setblocking(False)
        address = f"http://127.0.0.1:{site.getsockname()[1]}/"
        svg = (
            '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9">'
            f'<rect width="9" height="9" fill="#00f"/><script>fetch("{address}")</script>'
            f'<image href="{secret.as_uri()}" width="9" height="9"/><image href="{address}"/></svg>'
        )
        try:
            drawn = await sampler.draw("picture", svg.encode(), "image/svg+xml", 90, 90)
            assert drawn.pixelColor(70, 70).name() == "#0000ff"
            with pytest.raises(BlockingIOError):
                site.accept()

            playing = asyncio.ensure_future(sampler.play(wav(20), "audio/wav"))
            await asyncio.sleep(0)
            os.kill(sampler._page.renderProcessPid(), signal.SIGKILL)
            assert not await playing
            assert await sampler.draw("picture", png(), "image/png", 9, 9)

            sampler._page.runJavaScript("for (;;);")
            with monkeypatch.context() as patch:
                patch.setattr("studio.runtimes.web.preview.qt.asset_renderer.PATIENCE_SECONDS", 0.1)
                assert not await sampler.draw("picture", png(), "image/png", 9, 9)
            assert await sampler.draw("picture", png(), "image/png", 9, 9)
        finally:
            sampler.release()
