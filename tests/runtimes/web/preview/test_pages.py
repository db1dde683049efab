"""Entry pages in other places, and what real games load, in the real browser."""

import base64
import gzip
import wave

import pytest

from studio.files.visible_files import open_file
from studio.runtimes.web.preview import hosted_site
from studio.runtimes.web.preview.server import PreviewServer
from studio.runtimes.web.preview.source import PageSource
from tests.runtimes.web.preview.stage import write
from tests.support.waiting import until

# Exports `answer`, which gives 42.
WASM = bytes.fromhex(
    "0061736d 01000000 0105016000017f 03020100 070a0106616e737765720000 0a06010400412a0b"
)
# Brotli can store bytes as they are: a header with their number, then an empty last block.
WASM_BR = ((len(WASM) - 1) << 4 | 1 << 20).to_bytes(3, "little") + WASM + b"\x03"
FILM = """(async () => {
  const canvas = document.createElement('canvas'), pen = canvas.getContext('2d'), parts = [];
  const recorder = new MediaRecorder(canvas.captureStream(), {mimeType: 'video/webm'});
  recorder.ondataavailable = event => parts.push(event.data);
  recorder.start(50);
  for (let x = 0; parts.length < 6; x++) {
    pen.fillRect(x % 300, 0, 9, 9);
    await new Promise(done => setTimeout(done, 20));
  }
  await new Promise(done => { recorder.onstop = done; recorder.stop(); });
  return btoa(String.fromCharCode(...new Uint8Array(await new Blob(parts).arrayBuffer())));
})()"""
PAGE = """<script>
const text = path => fetch(path).then(reply => reply.ok ? reply.text() : reply.status);
const next = (target, type) => new Promise((done, fail) => {
  target.addEventListener(type, done); target.onerror = fail; });
async function seek(kind, src, to) {
  const player = Object.assign(document.createElement(kind), {src});
  await next(player, 'loadeddata');
  player.currentTime = to;
  await next(player, 'seeked');
  return player.currentTime;
}
</script>"""


@pytest.mark.parametrize("page", ["Index.html", "game #1.html", "sub dir/é/index.html"])
async def test_the_entry_page_may_have_any_name(stage, page):
    game = await stage.open({page: "<script>\nnope()</script>"}, source=PageSource(page=page))
    await game.comes_true("true")
    assert [problem[1:] for problem in game.problems] == [(page, 2)]


async def test_a_page_in_a_subfolder_has_the_whole_game_and_its_own_folder_as_the_top(stage):
    files = {"web/index.html": PAGE, "art/a.txt": "art", "b.txt": "top", "web/b.txt": "web"}
    game = await stage.open(
        {**files, "web/js/c.txt": "c"}, source=PageSource(page="web/index.html")
    )
    paths = "['../art/a.txt', '/b.txt', 'b.txt', '/js/c.txt', '/none.txt']"
    assert await game.evaluate(f"Promise.all({paths}.map(text))") == ["art", "top", "web", "c", 404]
    assert game.missing == ["none.txt"]
    assert game.server.file_of(game.server.url + "js/c.txt") == "web/js/c.txt"


async def test_webassembly_workers_sound_and_film_work(stage):
    workers = {
        "classic.js": "importScripts('seven.js'); postMessage(seven)",
        "seven.js": "var seven = 7",
        "module.js": "import eight from './eight.mjs'; postMessage(eight)",
        "eight.mjs": "export default 8",
    }
    game = await stage.open({"index.html": PAGE, "plain.gz": "not packed", **workers})
    folder = game.server.folder
    packed = {"a.wasm": WASM, "a.wasm.gz": gzip.compress(WASM), "a.wasm.br": WASM_BR}
    for name, data in packed.items():
        (folder / name).write_bytes(data)
        made = f"await WebAssembly.instantiateStreaming(fetch('{name}'))"
        assert await game.evaluate(f"({made}).instance.exports.answer()") == 42, name
    assert await game.evaluate("text('plain.gz')") == "not packed"
    for kind, number in (("classic", 7), ("module", 8)):
        worker = f"new Worker('{kind}.js', {{type: '{kind}'}})"
        assert await game.evaluate(f"(await next({worker}, 'message')).data") == number

    with wave.open(str(folder / "long.wav"), "wb") as sound:
        sound.setparams((1, 2, 44100, 0, "NONE", ""))
        sound.writeframes(bytes(2 * 44100 * 120))
    assert await game.evaluate("seek('audio', 'long.wav', 110)") == 110
    (folder / "film.webm").write_bytes(base64.b64decode(await game.evaluate(FILM)))
    assert await game.evaluate("seek('video', 'film.webm', 0.125)") == 0.125
    assert game.problems == game.missing == []


async def test_a_hosted_game_needs_exact_letter_case_on_a_disk_that_ignores_it(
    tmp_path, monkeypatch
):
    write(tmp_path, {"art/hero.png": ""})
    monkeypatch.setattr(
        hosted_site, "open_file", lambda root, names: open_file(root, [*map(str.lower, names)])
    )
    server = await PreviewServer.start(tmp_path, "a1", source=PageSource(hosted=True))
    await server.close()
    paths = ["art/hero.png", "art/Hero.png", "Art/hero.png"]
    assert [server.has(f"{server.url}html/123456/{path}") for path in paths] == [True, False, False]


@pytest.mark.parametrize("isolated", [True, False])
async def test_only_an_isolated_page_has_shared_memory(stage, isolated):
    game = await stage.open({"index.html": "Fox"}, source=PageSource(isolated=isolated))
    assert await game.evaluate("'SharedArrayBuffer' in window") == isolated


async def test_a_sound_that_is_paused_as_it_starts_is_no_problem(stage):
    page = """<script>addEventListener('unhandledrejection', () => setTimeout(() => nope()));
        const film = document.createElement('video');
        film.muted = true; film.play(); film.pause();</script>"""
    game = await stage.open({"index.html": page})
    await until(lambda: game.problems)
    assert ["nope" in problem[0] for problem in game.problems] == [True]
