"""Starting the game from one of its scenes, by clicks."""

import pytest
from PySide6.QtWidgets import QApplication

from studio.runtimes.web.preview.qt.live import scenes
from tests.support.machine import put
from tests.support.waiting import until

GREEN, RED, BLUE, GREY = "#12ab34", "#ab1234", "#1234ab", "#777777"


def game(shop=RED):
    return f"""<body style="background:{GREEN}"><script>
const paint = colour => () => document.body.style.background = colour;
setTimeout(() => window.playpen = {{scenes: {{
  shop: paint("{shop}"),
  "<b>R&D</b>\\n\\t\\"');": paint("{BLUE}"),
  cave: () => location = "cave.html",
  broken: () => fly(),
  ["long".repeat(30)]() {{}},
  "no function": 3,
}}}}, 200);
</script>"""


@pytest.fixture
def folder(home):
    put(home / "game/cave.html", f'<body style="background:{GREY}">')
    return put(home / "game/index.html", game()).parent


async def entries(creator):
    await creator.click("Start from…")
    menu = await until(QApplication.activePopupWidget)
    return [each.text() for each in menu.actions() if not each.isSeparator()]


async def start_from(creator, name):
    await creator.click("Start from…")
    await creator.choose(name)


async def test_each_load_returns_to_the_scene_until_the_beginning_is_chosen(
    creator, folder, monkeypatch
):
    while len(listed := await entries(creator)) < 6:  # It offers them a moment after loading.
        QApplication.activePopupWidget().close()
    odd = "<b>R&&D</b> \"');"
    assert listed == ["The beginning", "shop", odd, "cave", "broken", "long" * 9 + "lon…"]
    await creator.choose("<b>R")
    await creator.sees_in_game(BLUE)
    await start_from(creator, "shop")
    await creator.sees_in_game(RED)
    await creator.sees("Starts from “shop”")

    put(folder / "index.html", game(shop=BLUE))
    creator.window.workspace.stage.play.offer_new_version()
    await creator.click("New version ready")
    await creator.sees_in_game(BLUE)

    await start_from(creator, "broken")
    await creator.sees("fly is not defined (index.html:7)")
    await start_from(creator, "cave")
    await creator.sees_in_game(GREY)

    monkeypatch.setattr(scenes, "_TRIES", 2)
    put(folder / "index.html", f'<body style="background:{RED}">')
    await creator.click("Reload")
    await creator.sees("The game has no scene “cave” now")

    put(folder / "index.html", game())
    await start_from(creator, "The beginning")
    await creator.sees_in_game(GREEN)
    assert "Starts from" not in creator.words()


async def test_a_game_without_scenes_offers_to_ask_for_some(creator, server, folder):
    put(folder / "index.html", f'<body style="background:{RED}">')
    await creator.click("Reload")
    await creator.sees_in_game(RED)
    assert "This game has no scenes to jump to yet" in await entries(creator)
    server.steps = ["Soon."]
    await creator.choose("Ask the agent to add some")
    await creator.sees("Soon.")
    assert "Add scenes to the game" in server.heard()
