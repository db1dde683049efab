"""Takes the README's pictures from the real window: `./packaging/test tests/pictures.py`.

The model is scripted: it writes the platformer starter's files. All else is the product's own.
"""

import asyncio

from PySide6.QtGui import QImage

from studio.base.conversation import ModelChoice
from studio.base.resources import resource
from studio.base.settings import Settings, save_settings
from studio.ui.widgets.theme import choose_theme
from tests.support.creator import open_window
from tests.support.model_server import ModelServer, Say
from tests.support.paths import CHECKOUT
from tests.support.turns import write
from tests.support.waiting import until

DOCS = CHECKOUT / "docs"
IDEA = "A fox who collects fireflies on floating islands, at night"
READY = (
    "Your game is ready. Run with the **arrow keys** and jump with **Space**. Gather the "
    "fireflies and carry them to the lantern.\n\nOpen **Tweaks** to change how the fox moves."
)
DRAWN_SECONDS = 3  # For a game to draw, and for its thumbnail to be kept.


def starter_files():
    for part in ("common", "platformer"):
        folder = resource("starters", part)
        for path in sorted(each for each in folder.rglob("*") if each.is_file()):
            yield write(path.relative_to(folder).as_posix(), path.read_text())


def keep(window, name):
    picture = window.grab().toImage().convertToFormat(QImage.Format.Format_RGB888)
    assert picture.save(str(DOCS / name), quality=0)


async def test_take_the_pictures(qtbot):
    with ModelServer([Say(calls=list(starter_files())), Say(READY, input_tokens=18_000)]) as server:
        model = ModelChoice("openai", f"{server.url}/v1", "scripted", context_tokens=100_000)
        save_settings(Settings(models=(model,)))
        async with open_window() as creator:
            choose_theme("dark")
            creator.window.resize(1280, 800)
            for starter in ("Puzzle", "Top-down"):
                await creator.click(starter)
                await until(lambda: creator.game_view)
                await asyncio.sleep(DRAWN_SECONDS)
                await creator.click("Games")
                await creator.find("Open a folder")
            await creator.type("Message", IDEA)
            await creator.click("Make it")
            await creator.turn_ends()
            await creator.sees("It starts without errors")
            await creator.click("Tweaks")
            await asyncio.sleep(DRAWN_SECONDS)
            keep(creator.window, "workspace.png")
            await creator.click("Games")
            await creator.find("Open a folder")
            await asyncio.sleep(1)
            keep(creator.window, "home.png")
