"""The real Vite, three.js and Phaser, from this machine's own registry."""

import json
import re
import zipfile

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from studio.games.library.create import create_at
from studio.games.library.starters import find_starter
from tests.support.creator import open_window
from tests.support.machine import put, studio_command
from tests.support.servers.registry import use_real_registry
from tests.support.waiting import until

pytestmark = pytest.mark.timeout(300)

IMPORTS_TWEAKS = """import file from "./tweaks.json";
let changes = 0;
const paint = () => (document.body.style.background = `#000${changes}0${file.tweaks.hearts.value}`);
addEventListener("tweaks", (event) => paint(changes++, event.preventDefault()));
paint();
"""


def succeeds(*words):
    result = studio_command(*words, seconds=200)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def vite_game(game, starter, **scripts):
    """Make a game of a starter, and give it Vite as an agent might."""
    create_at(game, find_starter(starter))
    manifest = json.loads((game / "package.json").read_text())
    manifest |= {"type": "module", "scripts": scripts, "devDependencies": {"vite": "8.4.5"}}
    put(game / "package.json", "\ufeff" + json.dumps(manifest))
    (game / "public").mkdir()
    (game / "tweaks.json").rename(game / "public/tweaks.json")
    page = (game / "index.html").read_text()
    put(game / "index.html", re.sub(r'(?s)<script type="importmap">.*?</script>', "", page))
    return game


def files_of(folder):
    return {path: path.lstat().st_mtime_ns for path in folder.rglob("*")}


@pytest.mark.full
def test_a_three_js_game_with_odd_settings_is_installed_played_and_exported(home, monkeypatch):
    use_real_registry(monkeypatch)
    scripts = {"start": "vite -c odd/own.js", "build": "vite build -c odd/own.js"}
    game = vite_game(home / "game", "three", **scripts)
    put(game / "odd/own.js", "export default {base: '/my-game/'}")
    put(game / "dist/index.html", "stale")
    assert "studio install" in studio_command("playtest", game).stderr

    succeeds("install", game)
    report = json.loads(succeeds("playtest", game, "--json"))
    assert (report["responds_to_input"], report["missing"], report["blocked"]) == (True, [], [])

    before = files_of(game)
    succeeds("export", game, home / "out.zip")
    assert files_of(game) == before
    with zipfile.ZipFile(home / "out.zip") as archive:
        page = archive.read("index.html").decode()
    assert 'src="./assets/' in page
    assert "my-game" not in page

    put(game / "typo.ts", "const speed: number = 1;\nconst = 2;\n")
    put(game / "index.html", '<p>Hello</p><script type="module" src="/typo.ts"></script>')
    report = json.loads(studio_command("playtest", game, "--json").stdout)
    assert not report["ok"]
    assert ("typo.ts", 2) in [(each["file"], each["line"]) for each in report["errors"]]


async def test_a_phaser_game_installs_by_clicks_and_follows_a_saved_file(qtbot, home, monkeypatch):
    use_real_registry(monkeypatch)
    async with open_window() as creator:
        creator.window.open_folder(vite_game(home / "game", "phaser", dev="vite"))
        await creator.click("Install packages")
        await until(lambda: "Packages installed" in creator.words(), 200)
        await until(lambda: creator.pixel(20, 20) not in (None, False, "#ffffff", "#000000"), 60)
        page = creator.window.workspace.game.folder / "index.html"

        def follows():
            put(page, '<html style="background:#12ab34">')
            return creator.pixel(20, 20) == "#12ab34"

        await until(follows, 60, pause=1)
        assert not creator.visible("Fix this")

        # Vite wants to reload a page that imports a changed file, and is not let to for a tweak.
        put(page, '<script type="module" src="main.js"></script>')
        (page.parent / "public/tweaks.json").rename(page.parent / "tweaks.json")
        put(page.parent / "main.js", IMPORTS_TWEAKS)
        await creator.click("Reload")
        await creator.sees_in_game("#000003")
        await creator.click("Tweaks")
        server = creator.window.workspace.stage.play.game_screen.preview.server
        hearts, reloads = await creator.find("Hearts"), server.reloads
        QTest.keyClick(hearts, Qt.Key.Key_End)
        await until(lambda: server.reloads > reloads)
        QTest.keyClick(hearts, Qt.Key.Key_Left)
        await until(lambda: server.reloads > reloads + 1)
        await creator.sees_in_game("#000203")
