import pytest
from PySide6.QtWidgets import QAbstractButton

from tests.support.creator import open_window
from tests.support.machine import mark, processes_with, put
from tests.support.samples.served_games import put_served_game
from tests.support.servers.registry import Registry
from tests.support.servers.sites import Site
from tests.support.waiting import until

GREEN = "document.documentElement.style.background = '#12ab34'"


def files_of(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture
async def creator(qtbot):
    """With no model: none of this needs one."""
    async with open_window() as opened:
        await opened.sees("Protected")
        yield opened


async def test_from_an_unopened_folder_to_playing_by_clicks(creator, home, monkeypatch):
    word = mark()
    game = put_served_game(
        home / "game",
        before="console.log('painted', require('paint'));",
        script=f"{GREEN};\nconsole.log('drawn')",
        scripts={"dev": f"node server.js {word}"},
        dependencies={"paint": "1.0.0"},
    )
    before = files_of(game)
    with Registry() as registry:
        registry.use(monkeypatch)
        registry.add("paint", "1.0.0", {"index.js": "module.exports = 'green'"})
        creator.window.open_folder(game)
        await creator.sees("Packages are ready-made code")
        assert "package-lock" not in creator.words()
        await creator.click("Details")
        await creator.sees("This game needs paint.")
        await creator.click("Not now")
        await creator.sees("Packages not installed")
        assert (files_of(game), registry.requests) == (before, [])
        await creator.click("Get the packages")
        await creator.click("Install packages")
        await creator.sees_in_game("#12ab34")
    await creator.sees("Packages installed")
    await creator.open_tab("Console")
    for printed in ("Installing packages with npm", "painted green", "drawn (src/game.js:2)"):
        await creator.sees(printed)
    await creator.click("Games")
    await until(lambda: not processes_with(word))
    creator.window.open_folder(game)
    await creator.sees_in_game("#12ab34")
    assert processes_with(word)


async def test_opening_runs_no_script_and_a_failing_one_can_be_sent_to_the_agent(creator, home):
    game = put_served_game(home / "game", before="require('fs').writeFileSync('ran', ''); oops();")
    before = files_of(game)
    creator.window.open_folder(game)
    await creator.sees("Ready when you are")
    assert files_of(game) == before
    await creator.click("Start the game")
    await creator.sees("oops is not defined")
    assert creator.visible("Fix this", QAbstractButton)
    put_served_game(game, script=GREEN)
    await creator.click("Try again")
    await creator.sees_in_game("#12ab34")


async def test_a_start_that_hangs_can_be_stopped(creator, home):
    word = mark()
    scripts = {"dev": f"sleep {word}; node server.js"}
    creator.window.open_folder(put_served_game(home / "game", scripts=scripts))
    await creator.click("Start the game")
    await until(lambda: processes_with(word))
    await creator.click("Stop starting")
    await until(lambda: not processes_with(word))
    await creator.sees("The game is not running")


async def test_a_defold_folder_gets_a_plain_message(creator, home):
    creator.window.open_folder(put(home / "game/game.project", "[project]").parent)
    await creator.sees("This is a Defold game, and only browser and Godot 4 games play here.")


async def test_a_cdn_is_allowed_and_blocked_again_by_clicks(creator, home, monkeypatch):
    page = '<html style="background:#ab1234"><script src="http://cdn.example.test/a.js"></script>'
    with Site() as company_proxy:
        monkeypatch.setenv("HTTP_PROXY", company_proxy.url)
        company_proxy.files["http://cdn.example.test/a.js"] = GREEN.encode()
        creator.window.open_folder(put(home / "game/index.html", page).parent)
        await creator.sees("cdn.example.test")
        await creator.sees_in_game("#ab1234")
        assert company_proxy.connections == 0
        await creator.click("Allow for this game")
        await creator.sees_in_game("#12ab34")
        await creator.click("Block it again")
        await creator.sees_in_game("#ab1234")
    assert not creator.visible("Allow for this game")


async def test_a_save_made_as_the_page_closes_lasts_with_a_dev_server(creator, home):
    script = "document.documentElement.style.background = localStorage.colour ?? '#ab1234';"
    script += "addEventListener('pagehide', () => { localStorage.colour = '#12ab34' });"
    game = put_served_game(home / "game", script=script)
    creator.window.open_folder(game)
    await creator.click("Start the game")
    await creator.sees_in_game("#ab1234")
    await creator.click("Games")
    await creator.click("game")
    await creator.sees_in_game("#12ab34")


async def test_a_link_out_of_the_game_is_no_fault_and_raises_no_card(creator, home):
    page = (
        '<a href="https://credits.example.test/">By</a><script>document.links[0].click()</script>'
    )
    creator.window.open_folder(put(home / "game/index.html", page).parent)
    await creator.sees("Links don’t open here")
    assert creator.window.workspace.chat.history() == []
    assert not creator.visible("Fix this")


async def test_the_page_gets_no_dotfile_through_its_dev_server(creator, home):
    script = """Promise.all(['.env', 'node_modules/..%2f.env', 'node_modules/.vite/a.js'].map(
      name => fetch(name).then(reply => reply.status))).then(all => alert(all));"""
    game = put_served_game(home / "game", script=script)
    put(game / "src/.env")
    put(game / "src/node_modules/.vite/a.js")
    creator.window.open_folder(game)
    await creator.click("Start the game")
    await creator.sees("The game says: 404,404,200")
