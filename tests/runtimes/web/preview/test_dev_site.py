"""A game behind a dev server, in the real browser."""

import asyncio
import json

import pytest
from aiohttp import web

from studio.base.records.playtest import GameError
from studio.runtimes.web.preview.dev_site.compile_errors import fault_in_response, faults_in_message
from studio.runtimes.web.preview.dev_site.file_names import FileNames
from studio.runtimes.web.preview.dev_site.source_maps import original_place
from studio.runtimes.web.preview.fence import KEY_HEADER
from studio.runtimes.web.preview.source import PageSource
from tests.runtimes.web.preview.dev_server import VITE_ERROR, DevServer, mapped, replying
from tests.runtimes.web.preview.stage import write
from tests.support.waiting import until

DIAL = """<script>
const heard = {};
const dial = (url, ...protocols) => new Promise(resolve => {
  const socket = new WebSocket(url, protocols), list = heard[new URL(url).pathname] = [];
  socket.onmessage = event => list.push(event.data);
  socket.onclose = () => list.push('closed');
  socket.onopen = () => resolve(socket);
  socket.onerror = () => resolve(null);
});
const text = (...given) => fetch(...given).then(reply => reply.text());
</script>"""


@pytest.fixture
async def dev(qtbot):
    async with DevServer(DIAL) as server:
        yield server


async def show(stage, dev, files=None, **source):
    source = PageSource(ports=(5173,), **source)
    return await stage.open(files or {}, source=source, reach={5173: dev.port})


async def test_requests_arrive_as_from_the_servers_own_page_and_without_the_key(stage, dev):
    finish = asyncio.Event()

    async def echo(request):
        return web.Response(text=f"{request.method} {len(await request.content.read())}")

    async def events(request):
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        await response.write(b"data: first\n\n")
        await finish.wait()
        return response

    moved = replying(302, headers={"Location": "http://localhost:5173/echo?a=%2F"})
    dev.files = {"/echo": echo, "/events": events, "/old": moved}
    game = await show(stage, dev)
    put = "text('/echo', {method: 'PUT', body: new Uint8Array(3e6)})"
    assert await game.evaluate(put) == "PUT 3000000"
    assert await game.evaluate("(await fetch('/old')).url") == game.server.url + "echo?a=%2F"
    first = "new Promise(done => new EventSource('/events').onmessage = e => done(e.data))"
    assert await game.evaluate(first) == "first"
    finish.set()
    chess = "(window.chess = await dial(`ws://${location.host}/play`, 'go', 'chess')).protocol"
    assert await game.evaluate(chess) == "chess"
    await game.evaluate("(chess.send('e4'), chess.send(new Uint8Array(5)))")
    await game.comes_true("heard['/play'][0] === 'e4' && heard['/play'][1]?.size === 5")
    assert {each.headers["Host"] for each in dev.requests} == {"localhost:5173"}
    assert {each.headers.get("Origin") for each in dev.requests} == {None, "http://localhost:5173"}
    assert not [each for each in dev.requests if KEY_HEADER in each.headers]


async def test_the_servers_own_addresses_lead_to_it_and_never_to_this_computer(stage, dev):
    async with DevServer() as decoy, DevServer() as other:
        dev.files["/a.txt"] = "from the sandbox"
        game = await stage.open(
            {}, source=PageSource(ports=(decoy.port,)), reach={decoy.port: dev.port}
        )
        for name in ("localhost", "127.0.0.1", game.server.host):
            own, foreign = f"{name}:{decoy.port}", f"{name}:{other.port}"
            assert await game.evaluate(f"text('http://{own}/a.txt')") == "from the sandbox"
            assert await game.evaluate(f"!!await dial('ws://{own}/ws')")
            assert await game.evaluate(f"text('http://{foreign}/')") == "threw TypeError"
            assert not await game.evaluate(f"!!await dial('ws://{foreign}/ws')")
        dev.files["/away"] = replying(302, headers={"Location": f"http://127.0.0.1:{other.port}/"})
        assert not await game.evaluate("!!await dial(`ws://${location.host}/away`)")
        game.server.show(PageSource(ports=(decoy.port,), sites=("cdn.example.test",)))
        assert await game.evaluate("text('/a.txt')") == "from the sandbox"
        assert not dev.sockets["/ws"].closed
        assert decoy.requests == other.requests == []
        with pytest.raises(ValueError, match="each of the ports"):
            game.server.show(PageSource(ports=(decoy.port,)), reach={})


async def test_missing_files_and_failures_are_told_by_their_names_in_the_game(stage, dev):
    dev.page += "<img src='art/hero.png?t=1'><script src='src/main.ts?t=2'></script>"
    dev.files = {
        "/my-game/src/main.ts": mapped(
            "fetch('a.json'); fetch('api');\nnope();", "main.ts", ";AAKA"
        ),
        "/my-game/src/bad.ts": replying(500, f"const error = {json.dumps(VITE_ERROR)}\n"),
        "/my-game/dep.js": replying(504, reason="Outdated Optimize Dep"),
    }
    game = await show(stage, dev, page="my-game/", root="web")
    for name in ("dep.js", "src/bad.ts"):
        assert await game.evaluate(f"import('{game.server.start_url}{name}')") == "threw TypeError"
    assert game.server.reloads == 1
    await until(lambda: len(game.missing) == 2 and game.problems)
    assert sorted(game.missing) == ["web/a.json", "web/art/hero.png"]
    assert ("Uncaught ReferenceError: nope is not defined", "web/src/main.ts", 6) in game.problems
    assert game.failures == [("web/src/bad.ts", "Line 3: Unexpected token [ src/bad.ts:3:9 ]")]


async def test_while_updates_are_off_only_the_games_own_messages_arrive(stage, dev):
    dev.page += "<script src='bundle.js'></script>"
    dev.files["/bundle.js"] = "var parcelRequire;"
    dev.greetings["/ws"] = [{"type": "hot"}]
    game = await show(stage, dev)
    changes = {
        "/vite": [{"type": "full-reload"}, {"type": "error", "err": VITE_ERROR}],
        "/ws": [{"type": "hash", "data": "ab"}, {"type": "ok"}],
        "/": [{"type": "update", "assets": []}, {"type": "reload"}],
    }
    changes["/own"] = [message for each in changes.values() for message in each]
    for path in changes:
        protocol = "'vite-hmr'" if path == "/vite" else ""
        await game.evaluate(f"!!await dial(`ws://${{location.host}}{path}`, {protocol})")
    await game.comes_true("heard['/ws'].pop()")

    async def arrivals():
        for path, messages in changes.items():
            for message in [*messages, {"type": "last"}]:
                await dev.sockets[path].send_json(message)
        await game.comes_true("Object.values(heard).every(list => /last/.test(list.at(-1)))")
        return await game.evaluate("Object.values(heard).map(list => list.splice(0).length - 1)")

    game.server.live_updates = False
    assert await arrivals() == [0, 0, 0, 6]
    assert [file for file, _ in game.failures] == ["src/bad.ts"]
    game.server.live_updates = True
    assert await arrivals() == [2, 2, 2, 6]

    game.server.live_updates = False
    for path in ("/vite", "/own"):
        await dev.sockets[path].close()
    await game.comes_true("heard['/own'].length")
    assert await game.evaluate("heard['/vite']") == []
    game.server.live_updates = True
    await game.comes_true("heard['/vite'].length")


async def test_a_stopped_server_is_an_error_and_saves_outlast_a_switch(stage, dev):
    game = await show(stage, dev, {"sub/game.html": "<title>files</title>"})
    await game.evaluate("localStorage.level = 7")
    await dev.__aexit__()
    game.view.reload()
    await until(lambda: game.failures and len(game.loads) == 2)
    assert game.failures == [("", "The game's dev server does not answer and may have stopped.")]
    game.server.show(PageSource(page="sub/game.html"))
    game.view.reload()
    await until(lambda: len(game.loads) == 3)
    assert await game.evaluate("document.title + localStorage.level") == "files7"


@pytest.mark.parametrize(
    "message",
    [
        {"type": "error", "err": {"message": "No", "loc": {"file": "/g/web/a.ts?t=1", "line": 3}}},
        {"type": "errors", "data": [{"message": "No", "moduleName": "x!./a.ts", "loc": "3:8-9"}]},
        {
            "type": "error",
            "diagnostics": {
                "ansi": [{"message": "No", "frames": [{"location": "/g/web/a.ts:3:9"}]}]
            },
        },
    ],
    ids=["Vite", "webpack", "Parcel"],
)
def test_a_compile_error_has_its_file_and_line(tmp_path, message):
    message = json.loads(json.dumps(message).replace("/g/", f"{tmp_path}/"))
    naming = FileNames(tmp_path, PageSource(root="web"))
    assert faults_in_message(message, naming) == [GameError("No", "web/a.ts", 3)]


@pytest.mark.parametrize(
    "odd", [None, 7, [None], [[]], {"loc": 1, "id": [], "ansi": [{"frames": [1]}]}]
)
def test_an_odd_error_or_source_map_is_borne(tmp_path, odd):
    naming = FileNames(tmp_path, PageSource())
    for kind, field in [("error", "err"), ("error", "diagnostics"), ("errors", "data")]:
        faults = faults_in_message({"type": kind, field: odd}, naming)
        assert set(faults) <= {GameError("The game does not compile.", "", 0)}
    assert original_place(json.dumps({"mappings": odd}), 1) is None
    assert original_place(json.dumps({"mappings": "AAAA", "sources": odd}), 1) is None
    fault = fault_in_response(500, "<style>a{}</style><b>Out &amp; over</b>", "a.js", naming)
    assert fault == GameError("The dev server answered 500. Out & over", "a.js", 0)


def test_a_path_is_named_after_the_file_that_the_game_has(tmp_path):
    write(tmp_path, dict.fromkeys(["web/src/main.ts", "web/index.html", "lib/é.ts"], ""))
    naming = FileNames(tmp_path, PageSource(page="base/", root="web"))
    paths = ["/base/", "/base/main.ts", f"/base/@fs{tmp_path}/lib/%C3%A9.ts", "/hero.png"]
    names = ["web/index.html", "web/src/main.ts", "lib/é.ts", "/hero.png"]
    assert [naming.of_path(path) for path in paths] == names


async def test_an_immutable_script_is_kept_without_its_map_until_it_changes(stage, dev):
    version, sent = 1, []

    def script():
        return mapped(f"(window.runs ??= []).push({version});", "lib.ts", "AAAA")

    async def reply(request):
        if request.headers.get("If-None-Match") == (etag := f'W/"{version}"'):
            return web.Response(status=304)
        sent.append(request.path)
        keeping = "max-age=31536000,immutable" if request.query else "no-cache"
        headers = {"Cache-Control": keeping, "ETag": etag}
        return web.Response(text=script(), content_type="text/javascript", headers=headers)

    async def load(*paths):
        for path in paths:
            await game.evaluate(
                "new Promise(onload => document.head.append(Object.assign("
                f"document.createElement('script'), {{src: '{path}', onload: () => onload(1)}})))"
            )

    dev.files["/lib.js"] = dev.files["/game.js"] = reply
    game = await show(stage, dev)
    await load("/lib.js?v=1", "/game.js", "/lib.js?v=1", "/game.js")
    assert sent == ["/lib.js", "/game.js", "/game.js"]
    version = 2
    await load("/lib.js?v=1")
    assert await game.evaluate("runs.join()") == "1,1,1,1,2"
    sizes = await game.evaluate(
        "Object.fromEntries(performance.getEntriesByType('resource')"
        ".map(each => [new URL(each.name).pathname, each.decodedBodySize]))"
    )
    assert (sizes["/lib.js"], sizes["/game.js"]) == (script().index("\n"), len(script()))
