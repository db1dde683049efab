"""An export reports what will fail for players, and nothing else."""

import json

import pytest

from studio.base.errors import StudioError
from studio.base.records.checks import CheckRun
from studio.base.records.playtest import Move, Report
from studio.cli.open_workspace import workspace_at
from studio.runtimes.web.export.named_paths import NamedPaths, used_texts
from studio.runtimes.web.export.trial import with_their_imports
from studio.runtimes.web.export.warnings import warnings_from
from studio.runtimes.web.playtest.runner import playtest
from studio.workspace.checks.running import check_game
from studio.workspace.export.summary import advice
from tests.runtimes.web.export.games import exported, lay, said
from tests.support.samples.games import GAME, PAGE

STATE = "window.playpen = {state: () => ({fine: %s}), scenes: {boss() { %s }}};"
CHECK = "export default async (play) => play.expect((await play.state()).fine, 'it is fine')"
ISOLATED_ONLY = f"if (crossOriginIsolated) {{ {GAME} }} else console.error('Cannot start');"
SERVER = """require('http').createServer((asked, answer) => {
  const file = {'/': 'index.html', '/game.js': 'game.js'}[asked.url];
  answer.setHeader('Content-Type', asked.url == '/' ? 'text/html' : 'text/javascript');
  answer.end(file ? require('fs').readFileSync(file) : '1');
}).listen(8080)"""


def with_server(folder, code):
    manifest = json.dumps({"scripts": {"start": "node server.js"}})
    files = {"package.json": manifest, "server.js": SERVER}
    return lay(folder, files | {"index.html": PAGE, "game.js": code})


def lacking(folder, code, dropped=()):
    files = {"index.html": PAGE, "game.js": code, "unused.js": "load('art/unused.png')"}
    files |= dict.fromkeys(("art/Fox.png", "art/level1.png", "sound/hit.ogg"), "")
    used = used_texts(lay(folder, files), files, "index.html")
    return [each.message for each in NamedPaths(used, files, "index.html", dropped).problems(())]


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("load('art/fox.png')", "is named art/Fox.png"),
        ("load(folder + 'fox.PNG')", "is named art/Fox.png"),
        ("load(`Art/level${n}.png`)", "There is art/level1.png"),
        ("load('art/boss.png')", "no such file"),
        ("boss.src = 'boss.png'", "no such file"),
        ("load('assets/boss.png')", "the build leaves it out"),
        ("load('assets/' + name)", "the build leaves them out"),
        (r"load('C:\\Art\\boss.png')", "your own computer"),
        ("load('file:///home/me/boss.png')", "your own computer"),
    ],
)
def test_a_path_that_only_a_later_level_names_is_looked_for(folder, code, cause):
    [message] = lacking(folder, f"function later() {{ {code} }}", ["assets/boss.png"])
    assert cause in message


def test_what_only_looks_like_a_missing_path_is_not_one(folder):
    code = """load('art/Fox.png', 'Fox.png', `art/level${n}.png`, 'sound/hit.mp3', 'image/png');
        // load('art/old.png')
        link.download = 'screenshot.png'; load('https://example.com/art/a.png');
        const modules = {"./assets/boss.png": 1}; require("./assets/boss.png");"""
    assert lacking(folder, code, ["assets/boss.png"]) == []


@pytest.mark.parametrize(
    ("address", "codes"),
    [
        ("d:/My%20Story/a.png", ["local_address"]),
        ("http://localhost:3000/a.png", ["local_address"]),
        ("ws://192.168.1.5/play", ["local_address"]),
        ("https://example.com/a.png", ["outside_site"]),
        ("mailto:me@example.com", []),
    ],
)
def test_only_an_address_on_the_web_is_said_to_load_for_players(address, codes):
    report = Report(True, False, False, True, 60, (), (), (address,), ())
    assert [each.code for each in warnings_from(report, [], [], [])] == codes


def test_a_check_brings_the_modules_that_it_imports_or_is_not_run():
    files = {"a.check.js": "import '../src/a.js'", "b.check.js": "import '../src/b.ts'"}
    game = {"src/a.js": "import './c.js'", "src/c.js": "1", "src/b.ts": "1"}
    [check] = with_their_imports([CheckRun("a", files), CheckRun("b", files)], game.get)
    assert (check.name, check.files.keys() - files) == ("a", {"../src/a.js", "../src/c.js"})


async def test_what_is_well_in_the_studio_and_not_in_the_export_is_reported(folder, home):
    at_root = "location.pathname.lastIndexOf('/') === 0"
    code = GAME + STATE % (at_root, f"if (!({at_root})) console.error('No route to the boss')")
    checks = {"checks/fine.check.js": CHECK, "checks/never.check.js": CHECK.replace(".fine", ".no")}
    lay(folder, {"index.html": PAGE, "game.js": code + "console.error('As ever')", **checks})
    check, scene = said(await exported(folder, home / "fox.zip"))
    assert check.startswith("check_failed: The check “fine” passes in the studio")
    assert scene.startswith("differs: Only the export complains in game.js")
    assert scene.endswith("No route to the boss")


@pytest.mark.full
async def test_a_game_that_silently_shows_its_own_404_is_reported(folder, home):
    lost = "document.body.innerHTML = '<h1>404</h1><p>No such page</p>'"
    code = f"if (location.href.includes('/html/')) {lost}; else {{ {GAME} }}"
    lay(folder, {"index.html": PAGE, "game.js": code})
    [warning] = said(await exported(folder, home / "fox.zip"))
    assert "answers to keys and clicks in the studio, and its export does not" in warning


async def test_a_game_that_needs_shared_memory_gets_it_and_the_tick_box_is_told(folder, home):
    code = GAME + "new SharedArrayBuffer(8);" + STATE % ("true", "")
    lay(folder, {"index.html": PAGE, "game.js": code, "checks/fine.check.js": CHECK})
    async with workspace_at(folder) as workspace:
        assert (await check_game(workspace, [], home / "shots")).ok
    prepared = await exported(folder, home / "fox.zip")
    assert (said(prepared), prepared.report.responds_to_input) == ([], True)
    assert "tick “SharedArrayBuffer support”" in " ".join(advice(prepared))


@pytest.mark.full
async def test_a_game_that_asks_first_needs_the_headers_only_if_it_fails_without(folder, home):
    lay(folder, {"index.html": PAGE, "game.js": ISOLATED_ONLY})
    assert (await exported(folder, home / "fox.zip")).needs_isolation
    with pytest.raises(StudioError, match="needs SharedArrayBuffer"):
        await exported(folder, home / "fox.html")
    lay(folder, {"game.js": GAME + "if (crossOriginIsolated) new SharedArrayBuffer(8)"})
    prepared = await exported(folder, home / "fox.zip")
    assert not prepared.needs_isolation
    assert "one file" in advice(prepared)[-1]


@pytest.mark.full
async def test_a_dev_server_gets_the_headers_too(folder, home):
    with_server(folder, STATE % ("crossOriginIsolated", ""))
    async with workspace_at(lay(folder, {"checks/fine.check.js": CHECK})) as workspace:
        assert (await check_game(workspace, [], home / "shots")).ok


@pytest.mark.full
async def test_a_game_that_needs_its_server_is_told_so(folder, home):
    with_server(folder, GAME + "fetch('/api/level'); const why = 'Cannot go from ' + 1;")
    assert any("needs_server" in each for each in said(await exported(folder, home / "fox.zip")))
    with pytest.raises(StudioError, match="own server answers api/level"):
        await exported(folder, home / "fox.html")
    with_server(folder, GAME + "new WebSocket(`ws://${location.host}`)")
    with pytest.raises(StudioError, match="WebSocket to its own server"):
        await exported(folder, home / "fox.html")


async def test_the_browsers_noise_and_its_lack_of_aac_are_not_the_games(sandbox, folder, tmp_path):
    code = """const song = new Audio("a.aac"); song.play(); song.pause();
        addEventListener("keydown", () => new Audio("a.aac").play());
        const decode = (name) => fetch(name).then((it) => it.arrayBuffer())
          .then((bytes) => new AudioContext().decodeAudioData(bytes));
        decode("a.aac").then(() => decode("damaged.ogg"));"""
    aac = bytes.fromhex("fff1504001bffc00c800802380") * 40
    lay(folder, {"index.html": PAGE, "game.js": GAME + code, "a.aac": aac, "damaged.ogg": "x" * 99})
    report = await playtest(sandbox, folder, tmp_path / "shots", [Move(keys=["KeyA"])])
    assert [each.message.split(":")[0] for each in report.errors] == [
        "Uncaught (in promise) EncodingError"
    ]
    assert "cannot play AAC" in report.logged[0].message
