import json
import zipfile

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QDesktopServices
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QComboBox

from studio.runtimes.detect import checkpoints_of
from tests.runtimes.web.export.games import copies_in, lay, with_build
from tests.support.creator import open_window
from tests.support.machine import mark, processes_with, put
from tests.support.servers.registry import Registry
from tests.support.waiting import until
from tests.ui.stage.assets.test_tab import Desktop


@pytest.fixture
async def creator(qtbot):
    async with open_window() as opened:
        opened.window.resize(1000, 640)
        yield opened


async def begin(creator, folder, *, version=0):
    creator.window.open_folder(folder)
    await creator.click("Share")
    await creator.click("A zip for itch.io")
    for _ in range(version):
        QTest.keyClick(await creator.find("Version", QComboBox), Qt.Key.Key_Down)
    await creator.sees("Export for itch.io")
    await creator.click("Export")


async def sees_whole(creator, words):
    await until(lambda: words in creator.words(), 60)
    dialog = creator.front
    await until(lambda: dialog.size() == dialog.sizeHint())
    await until(lambda: creator.window.geometry().contains(dialog.frameGeometry()))


async def test_a_checkpoint_with_a_warning_is_exported_anyway_and_a_bad_place_can_be_changed(
    creator, game, folder, home, temporary
):
    page = '<h1>Then</h1><img src="&lt;b&gt;.png">'
    lay(folder, {"index.html": page, ".env": ""})
    checkpoints_of(game).save("First", "manual")
    put(folder / "index.html", "<h1>Now</h1>")
    await begin(creator, folder, version=1)
    await sees_whole(creator, "asks for <b>.png")
    assert ".env: It is hidden" in creator.words()
    assert not (await creator.find("Cover")).pixmap().isNull()
    assert not list(home.glob("fox*"))

    (home / "fox.zip").mkdir()
    await creator.click("Export anyway")
    await sees_whole(creator, "fox.zip is a folder")
    (await creator.find("Save as")).selectAll()
    await creator.type("Save as", "final")
    await creator.click("Try again")
    await sees_whole(creator, "Upload new project")
    with zipfile.ZipFile(home / "final.zip") as archive:
        assert archive.read("index.html").decode() == page
    assert (home / "final-cover.png").is_file()
    QDesktopServices.setUrlHandler("file", desktop := Desktop(), "show")
    await creator.click("Show folder")
    QDesktopServices.unsetUrlHandler("file")
    assert desktop.shown == home
    await creator.click("Done")
    assert (creator.front, copies_in(temporary)) == (creator.window, [])


async def test_stop_and_closing_both_end_the_build(creator, folder, temporary):
    seconds = mark()
    scripts = {"build": f"echo bundling; sleep {seconds}"}
    put(folder / "package.json", json.dumps({"scripts": scripts}))
    await begin(creator, folder)
    await until(lambda: processes_with(seconds))
    await creator.click("Stop")
    await creator.sees("Export for itch.io")
    assert (processes_with(seconds), copies_in(temporary)) == ([], [])

    await creator.click("Export")
    await until(lambda: processes_with(seconds))
    QTest.keyClick(creator.front, Qt.Key.Key_Escape)
    await until(lambda: not processes_with(seconds) and not copies_in(temporary))


async def test_packages_are_downloaded_only_when_asked_and_a_failed_build_is_shown(
    creator, folder, monkeypatch
):
    with_build(folder, "throw new Error(require('dice'))", dependencies={"dice": "1"})
    with Registry() as registry:
        registry.use(monkeypatch)
        registry.add("dice", "1.0.0", {"index.js": "module.exports = 'snake eyes'"})
        await begin(creator, folder)
        await sees_whole(creator, "Download packages?")
        assert registry.requests == []
        await creator.click("Download")
        await sees_whole(creator, "Error: snake eyes")
    assert not (folder / "node_modules").exists()
    await creator.click("Back")
    await creator.sees("Export for itch.io")
