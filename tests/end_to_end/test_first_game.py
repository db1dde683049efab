"""From an idea to a game that is played, by clicks, with everything real but the model."""

import threading

from PySide6.QtCore import Qt

from tests.support.creator import open_window
from tests.support.servers.model_server import ModelServer, Say
from tests.support.turns import KEY, edit, run, write

PAGE = (
    '<body style="margin:0"><canvas id="c"></canvas><script type="module" src="game.js"></script>'
)
GAME = """const pen = document.getElementById('c').getContext('2d');
const paint = colour => { pen.fillStyle = colour; pen.fillRect(0, 0, 300, 150); };
paint('#ff8800');
addEventListener('keydown', event => event.key === ' ' && paint('#00cc66'));
"""
IDEA = "A fox who collects fireflies"


async def test_a_creator_connects_a_model_types_an_idea_and_plays_the_game(qtbot, home):
    reading = threading.Event()
    steps = [
        Say("I will **build** the fox first.", [write("index.html", PAGE)], hold=reading),
        write("game.js", f"glow();{GAME}"),
        run("node --input-type=module --check < game.js"),
        "Press Space to glow.",
        *(edit("game.js", "glow();", ""), "Mended."),
    ]
    with ModelServer(steps, key=KEY) as server:
        async with open_window() as creator:
            await creator.sees("Protected")
            native = creator.window.winId()
            await creator.type("Message", IDEA)
            await creator.click("Make it")

            await creator.type("Address", server.url)
            await creator.type("Key", "wrong-key")
            await creator.click("Connect")
            await creator.sees("not accept")
            (await creator.find("Key")).clear()
            await creator.type("Key", KEY)
            await creator.click("Connect")
            await creator.click("Use this model")
            await creator.click("Keep the key until I quit")

            await creator.sees("I will")
            await creator.sees("Your game is being built")
            assert creator.visible("Stop")
            assert "the fox first" not in creator.words()
            reading.set()
            await creator.sees("I will build the fox first.")
            await creator.sees("Edited 2 files, ran a command")
            await creator.sees_in_game("#ff8800")
            surface = creator.window.windowHandle().surfaceType()  # The tests' screen has no GPU.
            assert (creator.window.winId(), surface.name) == (native, "RasterSurface")
            await creator.plays_until(Qt.Key.Key_Space, lambda: creator.pixel(20, 20) == "#00cc66")

            await creator.turn_ends()  # Or the next message would steer the first turn.
            server.steps = [edit("game.js", "#ff8800", "#3355ff"), "It is blue now."]
            await creator.say("Make it blue")
            await creator.find("New version ready")
            assert creator.pixel(20, 20) == "#00cc66"
            await creator.click("New version ready")
            await creator.sees_in_game("#3355ff")

        async with open_window() as creator:
            await creator.click("Fox Collects Fireflies")
            await creator.sees("It is blue now.")
            assert IDEA in creator.words()
            await creator.sees_in_game("#3355ff")
            assert creator.visible("Model: m")

    assert (home / "AI Games/Fox Collects Fireflies/index.html").read_text() == PAGE
    assert not [p for p in home.rglob("*") if p.is_file() and KEY.encode() in p.read_bytes()]
