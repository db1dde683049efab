import asyncio
import json

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QComboBox

from tests.support.creator import open_window
from tests.support.machine import put
from tests.support.waiting import until

WORDS = '{"tweaks": {"line": {"type": "text", "value": "a\xa0b"}}}'
PAGE = """<body style="background:#f0f"><script>addEventListener("tweaks", (e) => {
  document.body.style.background = "#" + `0${e.detail.line.length}`.repeat(3);
  e.preventDefault();
});</script>"""


async def test_a_title_and_a_choice_change_in_the_running_game_and_are_saved(qtbot):
    def saved():
        tweaks = json.loads((game / "tweaks.json").read_bytes())["tweaks"]
        return tweaks["title"]["value"], tweaks["season"]["value"]

    async with open_window() as creator:
        await creator.click("Tower defence")
        view = await until(lambda: creator.game_view)
        game = creator.window.workspace.game.folder
        while not await view.scenes():  # The kit listens for tweaks by then.
            await asyncio.sleep(0.05)
        await creator.click("Tweaks")
        await creator.fill("Title", "Snow day")
        QTest.keyClick(await creator.find("Season", QComboBox), Qt.Key.Key_End)
        await until(lambda: saved() == ("Snow day", "winter"))
        assert "restarts" not in creator.words()
        await until(lambda: creator.window.windowTitle().startswith("Snow day"))


async def test_a_tweak_moved_while_the_game_is_not_shown_is_not_lost(creator, folder):
    file = put(folder / "tweaks.json", WORDS)
    await creator.click("Tweaks")
    await creator.find("Line")
    (folder / "index.html").unlink()
    await creator.click("Reload")
    await creator.sees("Nothing to play yet")
    await creator.fill("Line", "fives")
    await until(lambda: "fives" in file.read_text())
    put(folder / "index.html", PAGE)  # It never reads the file, like one that read it too soon.
    creator.window.workspace.stage.play.game_screen.load()
    await creator.sees_in_game("#050505")


async def test_words_reach_the_game_as_they_are_typed_and_can_be_undone(creator, folder):
    file = put(folder / "tweaks.json", WORDS)
    put(folder / "index.html", PAGE)
    await creator.click("Reload")
    await creator.sees_in_game("#ff00ff")
    await creator.click("Tweaks")
    field = await creator.find("Line")
    one_line = field.height()
    QTest.keyClick(field, Qt.Key.Key_End)
    QTest.keyClicks(field, "!")
    await creator.sees_in_game("#040404")
    QTest.keyClicks(field, "!\r")
    await until(lambda: file.read_text() == WORDS.replace("a\xa0b", "a\xa0b!!"))

    field.insertPlainText(" long" * 100)
    await creator.sees("Too long")
    assert (field.height() > one_line, creator.pixel(20, 20)) == (True, "#050505")
    for _ in range(2):
        QTest.keyClick(field, Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    await creator.sees_in_game("#030303")
    await until(lambda: file.read_text() == WORDS)
