"""Takes the README's pictures from the real window: `./packaging/test tests/pictures.py`.

The model is scripted: it lays out the platformer starter and lists a plan. All else is the
product's own.
"""

import asyncio

from PySide6.QtGui import QImage

from studio.base.config.settings import Settings, save_settings
from studio.base.records.conversation import ModelChoice
from studio.ui.widgets.theme import choose_theme
from tests.support.creator import open_window
from tests.support.paths import CHECKOUT
from tests.support.samples.plans import set_plan
from tests.support.servers.model_server import Call, ModelServer, Say
from tests.support.waiting import until

DOCS = CHECKOUT / "docs"
IDEA = "A fox who lights up floating islands at night, one firefly at a time"
PLAN = {
    "Fireflies to catch": "checks/fireflies.check.js",
    "Three levels of floating islands": "checks/levels.check.js",
    "Hearts, and a way to lose": "checks/losing.check.js",
}
READY = (
    "Your game is ready. Run with the **arrow keys** and jump with **Space**.\n\n"
    "→ Add an owl that swoops down\n→ Give the fox a double jump"
)
DRAWN_SECONDS = 3  # For a game to draw, and for its thumbnail to be kept.


def keep(window, name):
    picture = window.grab().toImage().convertToFormat(QImage.Format.Format_RGB888)
    assert picture.save(str(DOCS / name), quality=0)


async def test_take_the_pictures(qtbot):
    starter = Call("use_starter", {"name": "platformer"})
    with ModelServer([starter, set_plan(PLAN), Say(READY, input_tokens=18_000)]) as server:
        model = ModelChoice("openai", f"{server.url}/v1", "scripted", context_tokens=100_000)
        save_settings(Settings(models=(model,)))
        async with open_window() as creator:
            choose_theme("dark")
            creator.window.resize(1280, 800)
            for name in ("Puzzle", "Top-down"):
                await creator.click(name)
                await until(lambda: creator.game_view)
                await asyncio.sleep(DRAWN_SECONDS)
                await creator.click("Games")
                await creator.find("Open a folder")
            await creator.type("Message", IDEA)
            await creator.click("Make it")
            await until(lambda: creator.visible("Add an owl that swoops down"), 200)
            await creator.sees("Every level can be won")
            await creator.click("Tweaks")
            await asyncio.sleep(DRAWN_SECONDS)
            keep(creator.window, "workspace.png")
            await creator.click("Games")
            await creator.find("Open a folder")
            await asyncio.sleep(1)
            keep(creator.window, "home.png")
