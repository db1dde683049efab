from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest

from studio.base.paths import config_file
from studio.runtimes.web.preview.qt.console_log import LEFT_OUT, MAX_IN_A_SECOND
from tests.support.machine import mark, processes_with, put
from tests.support.waiting import until

CHATTY = """for (let n = 0; n < 3000; n++) console.log('tick');
console.warn('<b>low</b> fuel');
console.error('no wings');
"""


async def run(creator, command):
    await until(lambda: creator.visible("Run"))
    await creator.type("Command", f"{command}\r")


async def test_the_games_messages_and_the_creators_commands_share_the_console(creator, folder):
    put(folder / "game.js", CHATTY)
    put(folder / "index.html", '<body style="background:#12ab34"><script src="game.js"></script>')
    await creator.click("Reload")
    await creator.sees("no wings")
    await creator.open_tab("Console")
    first = "tick (game.js:1)  ×3,000\nWarning: <b>low</b> fuel (game.js:2)\nno wings (game.js:3)"
    await creator.sees(first)
    for step in range(2 * MAX_IN_A_SECOND):  # On a loaded machine, a page may be too slow for this.
        creator.game_view.console.hear(False, f"step {step}", "", 0)
    await creator.sees(f"{first}\nstep 0\nstep 1\n")
    await creator.sees(LEFT_OUT)
    lines = await creator.find("Console")
    await creator.click("Problems only")
    await creator.type("Filter the console", "GAME.js")
    await until(lambda: lines.toPlainText() == first.partition("\n")[2])
    await creator.click("Copy")
    assert QGuiApplication.clipboard().text() == lines.toPlainText()
    copied = lines.toPlainText()
    await creator.click("Clear")
    await until(lambda: not lines.toPlainText())
    await creator.click("Undo clear")
    await until(lambda: lines.toPlainText() == copied)
    await creator.click("Clear")

    await run(creator, r"printf '\033[32mgreen\033[0m\n'; exit 3")
    await creator.sees("exit 3\ngreen\nFailed, with exit status 3.")
    assert "no wings" not in lines.toPlainText()
    put(config_file("rules.toml"), 'version = 1\ndeny = ["Write(game.js)"]')
    await run(creator, "rm game.js")
    await creator.sees("The sandbox stepped in.")

    seconds = mark()
    await run(creator, f"sed -i s/12ab34/ab1234/ index.html; seq 200000; sleep {seconds}")
    await creator.sees("199999\n200000")
    await creator.click("Stop the command")
    await creator.sees("Stopped.\nFiles changed, so a checkpoint was saved.")
    assert not processes_with(seconds)

    field, typed = await creator.find("Command"), []
    await creator.type("Command", "draft")
    for key in (Qt.Key.Key_Up, Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_Down):
        QTest.keyClick(field, key)
        typed.append(field.text().split()[0])
    assert typed == ["sed", "rm", "sed", "draft"]

    await creator.open_tab("Play")
    await creator.click("New version ready")
    await creator.sees_in_game("#ab1234")

    await creator.open_tab("Console")
    stage = creator.window.workspace.stage
    stage.play.game_screen.load(unasked=True)  # As when the agent's first version arrives.
    await until(lambda: not stage.play.game_screen._loads)
    assert not stage.play.isVisible()
    stage.play.commands["reload"].trigger()
    assert stage.play.isVisible()
