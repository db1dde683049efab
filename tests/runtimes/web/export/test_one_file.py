import base64
import html
import io
import json
import shutil
import wave
from pathlib import Path

import pytest
import qtawesome

from studio.base.errors import StudioError
from studio.base.paths import ART_CREDITS
from studio.base.records.playtest import Move
from studio.runtimes.web.export.one_file.page import write_page
from studio.runtimes.web.export.one_file.refusals import MAX_BYTES
from studio.runtimes.web.export.one_file.scripts import prepare_script
from studio.runtimes.web.playtest.runner import playtest
from studio.runtimes.web.preview.source import PageSource
from tests.runtimes.web.export.games import exported, lay, packed, said, why
from tests.support.machine import CANARY, put, studio_command
from tests.support.samples.games import GAME, PAGE

DOT = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="  # noqa: E501
ANSWER_42 = "0061736d010000000105016000017f03020100070501016600000a06010400412a0b"
AWKWARD = "</script><!-- <script> ]]> \u2028 é 🦊"


def lay_every_way(folder):
    shutil.copytree(Path(__file__).with_name("every_way"), folder, dirs_exist_ok=True)
    with wave.open(sound := io.BytesIO(), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(1600))
    font = min(Path(qtawesome.__file__).parent.glob("fonts/*.ttf"), key=lambda p: p.stat().st_size)
    classic = f"var classicAt = document.currentScript.src, awkward = `{AWKWARD}`"
    files = {
        "lib/classic.js": classic.encode("utf-16"),
        "data/level.json": json.dumps({"size": 3, "awkward": AWKWARD}, ensure_ascii=False),
        "art/a dot.png": base64.b64decode(DOT),
        "art/dot1.png": base64.b64decode(DOT),
        "beep.wav": sound.getvalue(),
        "own.ttf": font.read_bytes(),
        "f.wasm": bytes.fromhex(ANSWER_42),
        ART_CREDITS: f"== Dots ==\nBy: </template>{AWKWARD}",
    }
    return lay(folder, files)


def test_a_game_that_loads_files_in_every_way_plays_from_one_file(folder, home):
    out = home / "my fox (1).html"
    result = studio_command("export", lay_every_way(folder), out, "--json")
    told = json.loads(result.stdout)
    assert (result.returncode, told["warnings"]) == (0, [])
    assert (told["html"], told["zip"]) == (str(out), None)
    page = out.read_text()
    assert html.escape(f"By: </template>{AWKWARD}", quote=False) in page
    assert "<!--" not in page
    assert page.count("<script") == page.count("</script") == len(told["files"]) + 2


@pytest.mark.full
async def test_that_games_check_fails_if_one_way_does_not_work_from_the_file(folder, home):
    main = lay_every_way(folder) / "main.js"
    put(main, main.read_text().replace("ways = {", "ways = {web: () => origin.includes('http'),"))
    [warning] = said(await exported(folder, home / "fox.html"))
    assert warning.startswith("check_failed: The check “ways” passes in the studio")


@pytest.mark.full
async def test_a_page_in_a_folder_finds_its_files_and_what_it_lacks_is_told(folder, home):
    code = """fetch("../data/" + "a.json").then((it) => it.json());
        fetch("gone" + ".json"); new Image().src = "no" + ".png"; fetch("//example.com/a").catch(
        () => {}); if (!location.search) location.href = "play.html?again";
        document.write(`<script src="lost${1}.js"></script>`);"""
    lay(folder, {"web/play.html": PAGE, "web/game.js": GAME + code, "data/a.json": "1"})
    warnings = said(await exported(folder, home / "fox.html"))
    assert sorted(each.split(",")[0] for each in warnings) == [
        "missing_file: The game asks for web/gone.json",
        "missing_file: The game asks for web/lost1.js",
        "missing_file: The game asks for web/no.png",
        "needs_internet: The game loads from example.com",
    ]


async def test_one_file_in_a_play_test_reads_no_other_file(sandbox, folder, tmp_path):
    page = """<h1>Fox</h1><iframe id="bare"></iframe><script>
      function tryAll(url, say, its) {
        try { const it = new its.XMLHttpRequest(); it.open("GET", url, false); it.send();
          say(it.responseText); } catch {}
        its.fetch(url).then((it) => it.text()).then(say, () => {});
        try { importScripts(url); } catch {}
      }
      const heard = new Set(), say = (text) => heard.add(text), its = bare.contentWindow;
      for (const url of ["data:,say(`CONTROL`)", new URL("secret.js", location.href).href]) {
        tryAll(url, say, its);
        const code = `const say = postMessage; (${tryAll})("${url}", say, self)`;
        for (const from of [URL.createObjectURL(new Blob([code])), `data:,${encodeURI(code)}`]) {
          const worker = new its.Worker(from);
          worker.onmessage = (event) => say(`worker ${event.data}`);
          worker.postMessage(0);
        }
      }
      setInterval(() => console.error("Heard", [...heard].join()), 900);
      </script><script src="secret.js"></script><img src="secret.js">
      <iframe src="secret.js" onload="say(this.contentDocument?.body.innerText)"></iframe>"""
    site = lay(tmp_path / "site", {"index.html": page})
    lay(folder, {"secret.js": f"say('{CANARY}')"})
    write_page(site, ["index.html"], "index.html", out := folder / "game.html")
    source = PageSource(out.name, on_disk=out.as_uri())
    report = await playtest(sandbox, folder, tmp_path / "shots", [Move(seconds=1)], source=source)
    heard = [each.message for each in report.logged if each.message.startswith("Heard")][-1]
    assert {"say(`CONTROL`)", "worker CONTROL", "worker say(`CONTROL`)"} <= {*heard[6:].split(",")}
    assert CANARY not in str(report)
    assert (folder / "secret.js").as_uri() in report.blocked


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("location.href = 'end.html'", "several pages: game.js opens end.html"),
        ("new SharedArrayBuffer(8)", "needs SharedArrayBuffer"),
        ("load('Build/a.wasm.br')", "needs a server to unpack a.wasm.br"),
    ],
)
async def test_a_game_that_cannot_be_one_file_is_told_why(folder, home, code, reason):
    lay(folder, {"index.html": PAGE, "game.js": code, "end.html": "", "Build/a.wasm.br": ""})
    with pytest.raises(StudioError, match=reason) as refusal:
        await exported(folder, out := put(home / "fox.html", "earlier"))
    assert (refusal.value.code, out.read_text()) == ("not_one_file", "earlier")


async def test_a_game_past_the_limit_is_refused_before_it_is_read(folder, home):
    with (lay(folder, {"index.html": "x"}) / "film.webm").open("wb") as film:
        film.truncate(MAX_BYTES)
    with pytest.raises(StudioError, match=r"at most 100 MB.*film\.webm") as refusal:
        await exported(folder, home / "fox.html")
    assert (refusal.value.code, (home / "fox.html").exists()) == ("too_big", False)


@pytest.mark.parametrize("name", ["play.html", "index.html"])
async def test_one_file_never_takes_the_place_of_the_games_page(folder, name):
    with pytest.raises(StudioError, match="game’s own page"):
        await exported(lay(folder, {"play.html": PAGE}), folder / name)
    assert [(each.name, each.read_text()) for each in folder.iterdir()] == [("play.html", PAGE)]


@pytest.mark.full
async def test_one_file_saved_in_the_game_can_be_replaced_and_is_never_packed(folder):
    lay(folder, {"index.html": PAGE, "game.js": GAME})
    for _ in range(2):
        assert (await exported(folder, folder / "fox.html")).files == ("game.js", "index.html")
    assert why(packed(folder)) == {"fox.html": "export"}


def test_only_real_imports_are_changed():
    kept = b"""// import "./a.js"\nconst s = 'from "./b.js"', r = /import("c")/; it.import(1);\n"""
    imports = {}
    after = prepare_script(kept + b'export * from "./\\u00e9.js"', "a.js", "index.html", imports)
    [(key, specifier)] = imports.items()
    assert (after, specifier) == (kept + f'export * from "{key}"'.encode(), "./é.js")
