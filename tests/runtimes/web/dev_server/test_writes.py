"""A dev server may write in the game. It loses nothing, and its changes are not the creator's."""

import asyncio
import os
import sys
import urllib.parse

import pytest

from studio.base.paths import data_folder
from studio.games.checkpoints import exclusions, server_step
from studio.runtimes.session import Printed, ServerStopped
from studio.runtimes.web.dev_server import process
from tests.games.checkpoints.games import is_stored, picture, versions_of
from tests.support.machine import put
from tests.support.samples.served_games import put_served_game
from tests.support.waiting import until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux holds a write.")

OBEYS = """require('http').createServer((request, response) => {
  const shell = (line) => require('child_process').execSync(line);
  try { response.end(String(eval(decodeURIComponent(request.url.slice(1))))) }
  catch (error) { response.end(error.code) }
}).listen(4001);
"""


@pytest.fixture
def held(monkeypatch):
    """The server's steps, each of which has the paths that it is changing."""
    steps, begin = [], server_step.ServerStep.__init__
    monkeypatch.setattr(
        server_step.ServerStep,
        "__init__",
        lambda *given: (begin(*given), steps.append(given[0]))[0],
    )
    return lambda: set().union(*(each._held for each in steps))


async def start(bench, **scripts):
    """Start a server, and return a function that has it run some JavaScript."""
    put_served_game(bench.folder, before=OBEYS, scripts={"dev": "node server.js"} | scripts)
    bench.chat.checkpoints.save("Start", "manual")
    await bench.chat.workspace.live.start()
    port = (await bench.chat.workspace.sandboxes.main()).expose(4001).port

    async def obey(code):
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        writer.write(f"GET /{urllib.parse.quote(code)} HTTP/1.0\r\n\r\n".encode())
        answer = await reader.read()
        writer.close()
        return answer.decode().partition("\r\n\r\n")[2]

    return obey


def by_hand(bench):
    return bench.chat.checkpoints.changed_by_hand(bench.chat.checkpoints.history()[0].id)


DAMAGE = {
    "written": "fs.writeFileSync('art/written', 'server')",
    "cut": "fs.truncateSync('art/cut')",
    "removed": "fs.unlinkSync('art/removed')",
    "replaced": "fs.writeFileSync('draft', 'server'), fs.renameSync('draft', 'art/replaced')",
    "linked": "shell('ln -s ../art/linked node_modules/link; echo server > node_modules/link')",
    "by sed": "shell('cd art; sed -i s/mine/server/ \"by sed\"')",
    "deep/moved": "fs.renameSync('art/deep', 'node_modules/deep')",
    "tree/cleared": "shell('rm -r art/tree')",
}


async def test_a_save_that_it_replaces_at_once_is_kept_and_its_changes_go_back(bench, held):
    obey = await start(bench, predev="mkdir node_modules gen; echo server > gen/atlas.json")
    expected = picture(bench.folder / "src")
    for name, code in DAMAGE.items():
        path = put(bench.folder / "art" / name, "mine")
        await obey(code)
        assert not path.exists() or path.read_text() != "mine"
    await obey("fs.chmodSync('src/game.js', 0o700), fs.symlinkSync('a', 'src/b')")
    await until(lambda: not held())
    put(bench.folder / "gen/notes.txt", "mine")
    mine = sorted(["gen/notes.txt", *(f"art/{name}" for name in DAMAGE)])
    assert by_hand(bench) == mine
    await bench.chat.rewind(bench.chat.checkpoints.history()[0].id, keep=mine)
    assert {(bench.folder / path).read_text() for path in mine} == {"mine"}
    assert (os.listdir(bench.folder / "gen"), picture(bench.folder / "src")) == (
        ["notes.txt"],
        expected,
    )


@pytest.mark.full
async def test_what_it_keeps_writing_is_its_own_and_adds_no_checkpoint(bench, held):
    obey = await start(bench)
    await obey("globalThis.log = fs.openSync('server.log', 'w')")
    for number in range(5):
        await obey(f"fs.writeFileSync('bundle.js', '{number}'), fs.writeSync(log, 'line')")
        await until(lambda: held() == {"server.log"})
    put(bench.folder / "bundle.js", "4")  # As a sync program does.
    assert (by_hand(bench), len(bench.chat.checkpoints.history())) == ([], 1)
    put(bench.folder / "bundle.js", "mine")
    assert by_hand(bench) == ["bundle.js"]


async def test_it_is_told_why_it_cannot_change_what_cannot_be_saved(bench):
    obey, news = await start(bench), []
    bench.chat.workspace.live.subscribe(news.append)
    os.truncate(painting := put(bench.folder / "art/sky.psd"), exclusions.MAX_FILE_BYTES + 1)
    put(bench.folder / "small.png")
    assert await obey("fs.renameSync('art', 'old')") == "EROFS"
    assert await obey("fs.unlinkSync('art/sky.psd')") == "EROFS"
    assert await obey("fs.unlinkSync('small.png')") == "undefined"
    assert painting.exists()
    why = "checkpoints cannot hold art/sky.psd: it is larger than 200 MiB"
    assert any(why in each.line for each in news if isinstance(each, Printed))
    assert why in bench.chat.workspace.live._session._scripts.take_errors()


def supervised_by(monkeypatch, script):
    """Put a shell script in the supervisor's place. It gets the server's command."""
    command, own = process.python_command, ["sh", "-c", f"shift 2; {script}", "sh"]
    monkeypatch.setattr(
        process, "python_command", lambda *given: command(*given) if "ports" in given else own[:]
    )


async def test_a_request_that_makes_no_sense_ends_it(bench, monkeypatch):
    asks = """echo '["take", ["../outside"]]'"""
    supervised_by(monkeypatch, f'"$@" >&2 & until test -e go; do sleep 0.01; done; {asks}; wait')
    news = []
    await start(bench)
    bench.chat.workspace.live.subscribe(news.append)
    put(bench.folder / "go")
    await until(lambda: any(isinstance(each, ServerStopped) for each in news))


async def test_where_it_cannot_ask_it_is_recorded_as_it_runs(bench, monkeypatch, tmp_path):
    # A system gives out one listener, so a supervisor inside another is as on macOS.
    command = process.python_command
    outer = [*command(process._HARNESS, "write_supervisor"), "/nowhere", "[]"]
    wrap = 'exec 3<&0 4>&1; echo y > /tmp/y; exec "$@" < /tmp/y > /dev/null'
    inner = ["sh", "-c", 'exec "$@" <&3 >&4', "sh"]

    def nested(package, module):
        first = ["sh", "-c", wrap, "sh", *outer, *inner] if module == "write_supervisor" else []
        return [*first, *command(package, module)]

    monkeypatch.setattr(process, "python_command", nested)
    obey = await start(bench, dev="node server.js --outdir dist")
    put(bench.folder / "levels.txt", "mine")
    await until(lambda: is_stored(data_folder("checkpoints", bench.game.id), b"mine"))
    await obey("shell('mkdir dist; touch dist/game.js; echo server > levels.txt')")
    bench.chat.checkpoints.save("After", "manual")
    assert "mine" in versions_of(bench.chat.checkpoints, tmp_path / "copy")["levels.txt"]
    assert by_hand(bench) == ["levels.txt"]
