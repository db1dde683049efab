"""Play-tests of pages elsewhere, hosted uploads, dev servers and games with allowed sites."""

import asyncio
import json
import struct
from dataclasses import replace
from pathlib import Path

import pytest
from aiohttp import web

from studio.base.errors import StudioError
from studio.base.records.playtest import GameError, Move
from studio.runtimes.report_text import describe
from studio.runtimes.web.playtest.runner import playtest
from studio.runtimes.web.preview.source import PageSource
from tests.runtimes.web.playtest.games import (
    CANVAS,
    FAULTY,
    HEALTHY,
    MODULE,
    SCENE,
    SCRIPT,
    STEERING,
    Game,
)
from tests.runtimes.web.preview.dev_server import VITE_ERROR, DevServer, mapped, replying
from tests.support.servers.sites import Site

HOSTED = PageSource(hosted=True)
RIGHT = [Move(keys=["ArrowRight"], seconds=0.2)]
CLIENT = """<script>
const updates = new WebSocket(`ws://${location.host}/hot`, 'vite-hmr');
setInterval(() => updates.readyState === 1 && updates.send('{"type":"ping"}'), 100);
</script>"""


async def test_a_hosted_game_is_judged_like_any_other(play):
    names = ["an error behind a title button", "a loop at load", "a black canvas"]
    games = [HEALTHY["a game in a frame on a second page"], *(FAULTY[name] for name in names)]
    reports = await asyncio.gather(*(play(game, source=HOSTED) for game in games))
    assert [game.mistakes(r) for game, r in zip(games, reports, strict=True)] == [[]] * 4, reports


async def test_what_works_only_at_home_is_missing_when_hosted(play):
    script = """for (const path of ['a.txt', '/a.txt', '../a.txt', 'A.txt', 'level/']) fetch(path);
    if (top !== window) { setTimeout(() => location = 'gone.html');
    try { top.name } catch { console.error('framed') } }"""
    game = Game(SCENE + STEERING + script, files={"a.txt": "", "level/index.html": ""})
    at_home, hosted = await asyncio.gather(
        play(game, RIGHT), play(game, RIGHT, source=HOSTED, size=(630, 500))
    )
    assert replace(game, missing=["A.txt"]).mistakes(at_home) == []
    missing = ["/a.txt", "../a.txt", "A.txt", "level/", "gone.html"]
    there = replace(game, missing=missing, logged=[("framed", "game.js", 11)])
    assert there.mistakes(hosted) == [], hosted
    assert 'starts with "/"' in describe(hosted)
    assert struct.unpack(">II", Path(hosted.screenshots[0]).read_bytes()[16:24]) == (630, 500)


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"source": HOSTED}, "no_page"),
        ({"source": PageSource(page="game.html")}, "no_page"),
        ({"source": PageSource(page="../game/Index.html")}, "no_page"),
        ({"size": (800, 100_000)}, "bad_size"),
    ],
)
async def test_what_cannot_be_played_is_refused(play, folder, options, code):
    (folder / "Index.html").write_text(CANVAS)
    with pytest.raises(StudioError) as raised:
        await play(folder, **options)
    assert raised.value.code == code


async def test_a_game_is_played_through_its_dev_server(sandbox, folder, home):
    def play(port):
        source = PageSource(page="base/", ports=(port,), root="web")
        return playtest(sandbox, folder, home / f"pictures{port}", RIGHT, source=source)

    outdated = [web.Response(status=504, reason="Outdated Optimize Dep")]

    async def package(_):
        return outdated.pop() if outdated else web.Response(content_type="text/javascript")

    late = mapped(SCENE + "fetch('a.json'); nope();", "game.ts", ";;;;;;;AAoBA")
    async with (
        DevServer(CANVAS + CLIENT + MODULE, sandbox.listen()) as good,
        DevServer(
            CANVAS + CLIENT + SCRIPT + "<script src=bad.ts></script>", sandbox.listen()
        ) as bad,
        DevServer(CANVAS) as outside,
    ):
        good.files = {"/base/game.js": "import './dep.js';" + SCENE + STEERING}
        good.files["/base/dep.js"] = package
        bad.files = {"/base/game.js": late}
        bad.files["/base/bad.ts"] = replying(500, f"const error = {json.dumps(VITE_ERROR)}")
        other = {"message": "No such import", "loc": {"file": f"{folder}/web/b.ts", "line": 2}}
        bad.greetings["/hot"] = [{"type": "error", "err": each} for each in (VITE_ERROR, other)]
        passed, failed, down = await asyncio.gather(*(play(s.port) for s in (good, bad, outside)))
    assert Game().mistakes(passed) == [], passed
    assert not outdated
    errors = [
        ("token", "web/src/bad.ts", 3),
        ("import", "web/b.ts", 2),
        ("nope", "web/game.ts", 21),
    ]
    assert Game(errors=errors, missing=["web/a.json"], responds=False).mistakes(failed) == [], (
        failed
    )
    silent = f"The game's dev server does not answer on port {outside.port}."
    assert (down.ok, down.errors, outside.requests) == (False, (GameError(silent, "", 0),), [])


async def test_only_allowed_sites_are_reached(play, monkeypatch):
    lib, other = "http://cdn.example.test/lib.js", "http://other.example.test/lib.js"
    page = f'{CANVAS}<script src="{lib}"></script><script src="{other}"></script>'
    game = Game(files={"web/game.html": page})
    with Site() as company:
        monkeypatch.setenv("http_proxy", company.url)
        company.files[lib] = (SCENE + STEERING).encode()
        allowed, denied = await asyncio.gather(
            play(game, RIGHT, source=PageSource("web/game.html", sites=("cdn.example.test",))),
            play(game, RIGHT, source=PageSource("web/game.html")),
        )
    assert Game(blocked=[other]).mistakes(allowed) == [], allowed
    assert (denied.blank, sorted(denied.blocked)) == (True, [lib, other])
    assert {path for path, _ in company.requests} == {lib}
