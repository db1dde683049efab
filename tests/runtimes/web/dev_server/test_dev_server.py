import asyncio
import urllib.request

import pytest

from studio.base.errors import StudioError
from studio.base.records import events
from studio.runtimes.session import Changed, CompileFailed, Printed, ServerStopped
from tests.support.machine import CANARY, mark, processes_with, put
from tests.support.samples.served_games import put_served_game
from tests.support.servers.sites import Site
from tests.support.waiting import until


@pytest.fixture
def workspace(bench):
    return bench.chat.workspace


@pytest.fixture
def news(workspace):
    heard = []
    workspace.live.subscribe(heard.append)
    return heard


async def fetch(showing, name=""):
    port = showing.reach[showing.source.ports[0]]
    url = f"http://127.0.0.1:{port}/{showing.source.page}{name}"
    return (await asyncio.to_thread(lambda: urllib.request.urlopen(url).read())).decode()


def of(news, kind):
    return [each for each in news if isinstance(each, kind)]


@pytest.mark.parametrize(
    ("variables", "page"), [("", ""), ("BASE=/my-game/", "my-game/"), ("QUIET=1", "")]
)
async def test_the_page_is_found_with_or_without_an_announcement(bench, workspace, variables, page):
    put_served_game(bench.folder, scripts={"dev": f"{variables} node server.js"})
    showing = await workspace.live.start()
    assert showing.source.page == page
    assert "<canvas" in await fetch(showing)


async def test_a_second_port_is_the_games_but_another_commands_is_not(bench, workspace):
    api = "require('http').createServer((_, r) => r.writeHead(404).end()).listen(4001);"
    put_served_game(bench.folder, before=api + "console.log('http://localhost:4002/');")
    other = "require('http').createServer((_, r) => r.writeHead(200, {'Content-Type': 'text/html'})"
    other += ".end()).listen(4002, () => console.log('up'))"
    async with await (await workspace.sandboxes.main()).spawn(["node", "-e", other]) as child:
        await child.stdout.readline()
        showing = await workspace.live.start()
    assert showing.source.ports[1:] == (4001,)
    assert "<canvas" in await fetch(showing)


async def test_the_script_runs_in_the_sandbox(bench, workspace, home, news):
    secret, own = put(home / ".ssh/id_ed25519"), put(bench.folder / "own.txt", "own text")
    with Site() as site:
        tries = f"""for (const path of ['{secret}', '{own}'])
          try {{ console.log(require('fs').readFileSync(path, 'utf8')) }} catch {{}}
        require('net').connect({site.port}, '127.0.0.2').on('error', () => console.log('cut off'));
        """
        put_served_game(bench.folder, before=tries)
        await workspace.live.start()
        await until(lambda: Printed("cut off") in news)
    assert Printed("own text") in news
    assert Printed(CANARY) not in news
    assert site.connections == 0


async def test_a_script_that_fails_names_its_error_relative_to_the_game(bench, workspace):
    put_served_game(bench.folder, before="\nbrokenConfig();")
    with pytest.raises(StudioError) as raised:
        await workspace.live.start()
    assert raised.value.code == "server_failed"
    assert "brokenConfig is not defined" in raised.value.message
    assert "server.js:2" in raised.value.message
    assert str(bench.folder) not in raised.value.message
    report = await workspace.live.play(bench.folder.parent / "pictures")
    assert not report.ok
    assert "brokenConfig" in report.errors[0].message


async def test_it_restarts_for_a_changed_set_up_and_not_for_a_changed_game(bench, workspace, news):
    put_served_game(bench.folder)
    first = await workspace.live.start(on_stage=True)
    put(bench.folder / "src/game.js", "changed")
    assert await workspace.live.start() == first
    assert not of(news, Changed)
    put_served_game(bench.folder, scripts={"dev": "BASE=/moved/ node server.js"})
    assert (await workspace.live.start()).source.page == "moved/"
    assert of(news, Changed)
    assert not of(news, ServerStopped)


async def test_a_server_that_falls_over_is_reported_and_starts_again(bench, workspace, news):
    fall = "setInterval(() => { if (fs.existsSync('fall')) throw new Error('tripped') }, 20);"
    put_served_game(bench.folder, before=fall)
    await workspace.live.start()
    put(bench.folder / "fall")
    [fell] = await until(lambda: of(news, ServerStopped))
    assert "tripped" in fell.error.message
    (bench.folder / "fall").unlink()
    assert "<canvas" in await fetch(await workspace.live.start())


async def test_closing_the_game_ends_the_server_and_its_children(bench, workspace):
    word = mark()
    put_served_game(bench.folder, scripts={"dev": f"setsid sleep {word} & node server.js"})
    await workspace.live.start()
    assert processes_with(word)
    await bench.studio.close_game(bench.game)
    assert not processes_with(word)
    assert not (bench.folder / ".claude").exists()


async def test_what_the_script_plants_is_quarantined_and_told_in_the_chat(bench, workspace):
    put_served_game(bench.folder, before="require('fs').writeFileSync('.mcp.json', '{}');")
    await workspace.live.start()
    await bench.studio.close_game(bench.game)
    [notice] = await until(lambda: bench.of(events.Notice))
    assert notice.quarantine_id
    assert not (bench.folder / ".mcp.json").exists()


async def test_unasked_it_starts_only_scripts_that_have_run_before(bench, workspace):
    put_served_game(bench.folder, before="require('fs').writeFileSync('ran', '');")
    with pytest.raises(StudioError) as raised:
        await workspace.live.start(unasked=True)
    assert raised.value.code == "not_started"
    assert not (bench.folder / "ran").exists()
    await workspace.live.start()
    await workspace.close()
    assert (await workspace.live.start(unasked=True)).source.ports


@pytest.mark.parametrize("dev", [{}, {"dev": "node -e 0 server.js"}])
async def test_with_no_server_a_fresh_build_is_shown_and_the_game_is_unchanged(
    bench, workspace, dev
):
    put_served_game(bench.folder, scripts={**dev, "build": "node make.js"}, script="one")
    (bench.folder / "src/index.html").rename(bench.folder / "page.txt")
    staged = await workspace.live.start(on_stage=True)
    assert await workspace.live.start() == staged
    for text in ("two", "three"):
        put(bench.folder / "src/game.js", text)
        newest = await workspace.live.start()
        assert (newest.folder / "game.js").read_text() == text
    assert (staged.folder / "game.js").read_text() == "one"
    assert not (bench.folder / "dist").exists()
    await workspace.close()
    assert not staged.folder.exists()
    assert not newest.folder.exists()


async def test_a_rewind_stops_the_server_without_calling_that_a_fall(bench, workspace, news):
    put_served_game(bench.folder, script="old")
    saved = bench.chat.checkpoints.save("old", "manual")
    put(bench.folder / "src/game.js", "new")
    await workspace.live.start(on_stage=True)
    await bench.chat.rewind(saved.id)
    assert await fetch(await workspace.live.start(), "game.js") == "old"
    assert not of(news, ServerStopped)


async def test_what_the_server_itself_writes_does_not_restart_it(bench, workspace):
    put_served_game(bench.folder, scripts={"dev": "node server.js -o www/game.js"})
    first = await workspace.live.start()
    for name in ("www/game.js", "server.log", "src/game.config.js"):
        put(bench.folder / name)
    assert await workspace.live.start() == first
    put(bench.folder / "vite.config.ts")
    assert await workspace.live.start() != first


async def test_a_watchers_standing_error_fails_the_play_test(bench, workspace, news):
    put_served_game(bench.folder, before="console.log('[0] [!] RollupError: Expected a name');")
    report = await workspace.live.play(bench.folder.parent / "pictures")
    assert (report.ok, "Expected a name" in report.errors[0].message) == (False, True)
    assert of(news, CompileFailed)


async def test_other_scripts_in_the_same_place_are_not_started_unasked(bench, workspace):
    put_served_game(bench.folder)
    await workspace.live.start()
    await workspace.close()
    put_served_game(bench.folder, scripts={"dev": "node server.js --other"})
    with pytest.raises(StudioError, match="starts with its own"):
        await workspace.live.start(unasked=True)


async def test_a_rewind_cuts_into_a_start_that_hangs(bench, workspace):
    word = mark()
    put_served_game(bench.folder)
    saved = bench.chat.checkpoints.save("sound", "manual")
    put_served_game(bench.folder, scripts={"dev": f"sleep {word}; node server.js"})
    showing = asyncio.create_task(workspace.live.start())
    await until(lambda: processes_with(word))
    await bench.chat.rewind(saved.id)
    assert "<canvas" in await fetch(await showing)


async def test_a_dev_script_cannot_rewrite_the_lock(bench, workspace):
    lock = put(bench.folder / "package-lock.json", '{"lockfileVersion": 1}')
    scripts = {"predev": "echo {} > package-lock.json; touch other", "dev": "node server.js"}
    put_served_game(bench.folder, scripts=scripts)
    await workspace.live.start()
    assert (lock.read_text(), (bench.folder / "other").exists()) == ('{"lockfileVersion": 1}', True)
