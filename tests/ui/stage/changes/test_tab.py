import asyncio
import os
import shutil

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QImage
from PySide6.QtTest import QTest
from PySide6.QtWebEngineWidgets import QWebEngineView

from studio.base.paths import data_folder
from studio.runtimes.detect import checkpoints_of
from tests.games.checkpoints.games import is_stored
from tests.support.inspection import SMALLEST, flaws
from tests.support.machine import mark, processes_with, put
from tests.support.samples.served_games import put_package, put_served_game
from tests.support.servers.registry import Registry
from tests.support.turns import read, run, write
from tests.support.waiting import until
from tests.ui.game_pages import LIVELY

GREEN, RED, BLUE = "#12ab34", "#ab1234", "#1234ab"


def page(colour):
    return f'<body style="background:{colour}">\n{LIVELY}\n'


def paint(colour):
    return f"document.documentElement.style.background = '{colour}';"


def is_like(picture, x, y, colour):
    """Thumbnails are JPEGs."""
    seen, wanted = picture.pixelColor(x, y).getRgb(), QColor(colour).getRgb()
    return all(abs(a - b) < 6 for a, b in zip(seen, wanted, strict=True))


def listed(view):
    return [view.model().index(row, 0).data() for row in range(view.model().rowCount())]


async def sees_earlier(creator, colour):
    view = await creator.find("The earlier version")
    await until(lambda: is_like(view.picture(), 200, 200, colour))
    return view


async def answer(view, script):
    answers = []
    view.run_script(script, answers.append)
    return (await until(lambda: answers))[0]


async def test_a_creator_looks_back_plays_an_earlier_version_and_returns_to_it(
    creator, server, folder
):
    game = creator.window.workspace.game
    await answer(creator.game_view, "localStorage.level = 'nine'")
    await until(game.thumbnail.exists)
    await creator.open_tab("Changes")
    await creator.sees("No checkpoints yet")
    server.steps = [write("new.html"), read("index.html"), write("index.html", page(RED))]
    await creator.say("make it <i>red</i>")
    await creator.turn_ends()
    shutil.rmtree(data_folder("playtests"))
    strip = await creator.find("Checkpoints")
    await creator.sees(
        f'1 - <body style="background:{GREEN}">\n1 + <body style="background:{RED}">'
    )
    assert "After: make it <i>red</i>" in creator.words()
    assert listed(await creator.find("Changed files")) == [
        "Changed   index.html",
        "Added   new.html",
    ]
    for x, colour in ((70, RED), (220, GREEN)):
        await until(lambda x=x, colour=colour: is_like(strip.grab().toImage(), x, 60, colour))

    QTest.keyClick(strip, Qt.Key.Key_Right)
    await creator.sees("Before: make it")
    sprite = QImage(16, 8, QImage.Format.Format_RGB32)
    sprite.fill(QColor(BLUE))
    sprite.save(str(folder / "hero.png"))
    await asyncio.to_thread(checkpoints_of(game).save, "from another program", "manual")
    await until(lambda: listed(strip)[0].startswith("from another program, Today"))
    assert "Before: make it" in creator.words()

    await creator.click("Share this…")
    await creator.click("A zip for itch.io")
    assert (await creator.find("Version")).currentText().endswith("Before: make it <i>red</i>")
    await creator.click("Back")
    await creator.click("Close")
    await until(lambda: creator.visible("Play this version"))
    await creator.click("Play this version")
    earlier = await sees_earlier(creator, GREEN)
    assert "EARLIER VERSION" in creator.words()
    sound = earlier.findChild(QWebEngineView).page()
    assert not sound.isAudioMuted()
    await creator.click("Mute")
    assert sound.isAudioMuted()
    swap = "[String(localStorage.level), localStorage.level = 'one'][0]"
    assert await answer(earlier, swap) == "undefined"
    assert await answer(creator.game_view, "localStorage.level") == "nine"
    assert (folder / "index.html").read_text() == page(RED)
    await creator.click("Stop this version")

    sprite.scaled(32, 8).save(str(folder / "hero.png"))
    await creator.click("Save a checkpoint")
    await creator.type("Name this checkpoint", "A wider hero\r")
    await creator.find("Before: 16 × 8")
    await creator.find("After: 32 × 8")
    assert "A wider hero" in creator.words()
    QTest.keyClick(strip, Qt.Key.Key_End)
    await creator.click("Go back to this")
    await creator.click("Rewind")
    await creator.sees("The game was rewound")
    assert GREEN in (folder / "index.html").read_text()


async def test_an_earlier_version_is_built_or_served_in_a_copy_and_can_be_stopped(
    talker, monkeypatch
):
    game, word = talker.window.workspace.game, mark()
    checkpoints = checkpoints_of(game)

    def save(label, **how):
        put_served_game(game.folder, **how)
        if "build" in how["scripts"]:  # Or the page would be played as it stands.
            (game.folder / "src/index.html").unlink()
        checkpoints.save(label, "manual")

    async def play(label):
        await until(lambda: label in talker.words() or QTest.keyClick(strip, Qt.Key.Key_Right))
        await talker.click("Play this version")

    put(game.folder / "page.txt", '<script src="game.js"></script>')
    save("the built one", script=paint(BLUE), scripts={"build": "node make.js"})
    serves = {"dev": f"node server.js {word}"}
    needs = {"before": "require('paint');", "dependencies": {"paint": "1.0.0"}}
    save("the served one", script=paint(RED), scripts=serves, **needs)
    save("the slow one", scripts={"build": f"echo mixing paint; sleep {word}; node make.js"})
    put_package(game.folder)
    before = sorted(game.folder.rglob("*"))
    await talker.open_tab("Changes")
    strip = await talker.find("Checkpoints")

    await play("the slow one")
    await talker.sees("Building this version…\nmixing paint")
    await talker.click("Stop this version")
    await until(lambda: not processes_with(word))

    with Registry() as registry:
        registry.use(monkeypatch)
        registry.add("paint", "1.0.0", {"index.js": ""})
        await play("the served one")
        await talker.find("Download them")
        assert registry.requests == []
        await talker.click("Download them")
        await sees_earlier(talker, RED)
    assert processes_with(word)
    await talker.click("Stop this version")
    await until(lambda: not processes_with(word))

    await play("the built one")
    await sees_earlier(talker, BLUE)
    await until(lambda: checkpoints.pictures.of(checkpoints.history()[0].content))
    assert sorted(game.folder.rglob("*")) == before


async def test_two_versions_play_side_by_side(creator, folder):
    creator.window.resize(*SMALLEST)
    counts = "<script>let keys = 0; onkeydown = () => keys++</script>"
    for colour in (BLUE, GREEN):
        put(folder / "index.html", page(colour) + counts)
        await asyncio.to_thread(
            checkpoints_of(creator.window.workspace.game).save, colour, "manual"
        )
    put(folder / "index.html", page(RED) + counts)  # No checkpoint has this yet.
    await creator.open_tab("Changes")
    await creator.click("Side by side")
    left, right = [await creator.find(f"The game on the {side}") for side in ("left", "right")]
    for view, colour in ((left, GREEN), (right, RED)):
        await until(lambda view=view, colour=colour: is_like(view.picture(), 200, 200, colour))
        assert await answer(view, "keys") == 0
        while not await answer(view, "keys"):
            QTest.mouseClick(view.input_target(), Qt.MouseButton.LeftButton)
            QTest.keyClick(creator.window.focusWidget(), Qt.Key.Key_A)
    assert (left.width() > 450, creator.visible("Message")) == (True, [])
    await creator.click("Show the chat")
    await until(lambda: creator.visible("Message") and not flaws(creator.window))
    await creator.click("Hide the chat")

    QTest.keyClick(await creator.find("The version on the left"), Qt.Key.Key_Down)
    await until(
        lambda: any(
            is_like(v.picture(), 200, 200, BLUE) for v in creator.visible("The game on the left")
        )
    )
    await creator.click("Go back to this")
    await creator.click("Rewind")
    await creator.sees("The game was rewound")
    await creator.open_tab("Changes")
    await creator.click("Side by side")
    await creator.click("Stop comparing")
    await creator.find("Checkpoints")


async def test_a_save_that_passed_for_a_commands_is_brought_back_after_a_rewind(talker, server):
    folder = talker.window.workspace.game.folder
    levels = put(folder / "levels.txt", "old")
    waiting = run("touch began; until grep -q mine levels.txt; do sleep .02; done")
    server.steps = [waiting, run("echo spoilt > levels.txt"), "Done."]
    await talker.say("Tidy up")
    await until((folder / "began").exists)
    put(levels, "mine")
    await talker.turn_ends()
    await talker.click("Rewind to here")
    await talker.click("Rewind")
    await talker.sees("were rewound")
    assert (os.listdir(folder), levels.read_text()) == (["levels.txt"], "old")

    await talker.open_tab("Changes")
    strip = await talker.find("Checkpoints")
    await until(lambda: strip.moment)
    for _ in range(2):
        QTest.keyClick(strip, Qt.Key.Key_Right)
    await talker.sees("Partway through the agent’s work")
    files = await talker.find("Changed files")
    # The record can be made before `touch` has closed its file, and so without that.
    await until(lambda: listed(files)[-1:] == ["Changed   levels.txt"])
    QTest.keyClick(files, Qt.Key.Key_End)
    await talker.sees("+ mine")
    assert flaws(talker.window) == []
    await talker.click("Bring back this file")
    await talker.click("Cancel")
    assert levels.read_text() == "old"
    await talker.click("Bring back this file")
    await talker.sees("what it holds now stays in Changes")
    put(levels, "saved meanwhile")
    await talker.click("Bring it back")
    await talker.sees("You brought back levels.txt")
    assert (os.listdir(folder), levels.read_text()) == (["levels.txt"], "mine")
    store = data_folder("checkpoints", talker.window.workspace.game.id)
    assert is_stored(store, b"saved meanwhile")
