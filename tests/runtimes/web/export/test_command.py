import json
import struct
import zipfile

from studio.runtimes.detect import checkpoints_of
from tests.runtimes.web.export.games import KEY, copies_in, lay, state_of, with_build
from tests.support.machine import put, studio_command
from tests.support.samples.games import GAME, PAGE
from tests.support.servers.registry import Registry


def test_a_checkpoint_is_built_mended_played_and_zipped(game, folder, home, temporary, monkeypatch):
    script = "write('dist/index.html', require('page')); fs.copyFileSync('a.js', 'dist/game.js')"
    with_build(folder, script, {"a.js": GAME, "dist/game.js": "stale"}, dependencies={"page": "1"})
    saved = checkpoints_of(game).save("", "manual")
    put(folder / "a.js", "broken since")
    before = state_of(folder)
    words = ("export", folder, home / "fox.zip", "--checkpoint", saved.id, "--pictures")
    with Registry() as registry:
        registry.use(monkeypatch)
        page = PAGE.replace("game.js", "/fox/game.js")
        registry.add("page", "1.0.0", {"index.js": f"module.exports = `{page}`"})
        refused = studio_command(*words)
        assert (refused.returncode, registry.requests) == (1, [])
        assert "--install" in refused.stderr
        result = studio_command(*words, "--install", "--json")
    told = json.loads(result.stdout)
    assert (result.returncode, result.stderr, told["warnings"]) == (0, "", [])
    assert told["mended"] == [
        {"file": "index.html", "before": "/fox/game.js", "after": "./game.js"}
    ]
    with zipfile.ZipFile(told["zip"]) as archive:
        assert archive.namelist() == told["files"] == ["game.js", "index.html"]
        assert archive.read("game.js").decode() == GAME
    assert struct.unpack(">II", (home / "fox-cover.png").read_bytes()[16:24]) == (630, 500)
    # The folder's own times move, as the sandbox's placeholder comes and goes.
    assert state_of(folder) | {folder: before[folder]} == before
    assert not copies_in(temporary)


def test_a_failed_check_is_told_and_nothing_is_written(folder, home):
    page = '<h1>Fox</h1><script src="../Art/a.js"></script><script src="ai.js"></script>'
    lay(folder, {"web/index.html": page, "art/a.js": "", "web/ai.js": f"key = '{KEY}'"})
    put(folder / "web/b.js", "load('../art/a.js')")
    result = studio_command("export", folder, put(home / "fox.zip", "old"))
    assert (result.returncode, (home / "fox.zip").read_text()) == (1, "old")
    for cause in ("is named art/a.js", "uses web/ai.js, which was left out", "--anyway"):
        assert cause in result.stderr
    assert KEY not in result.stdout + result.stderr


def test_with_json_even_a_failure_is_one_object(folder, home):
    result = studio_command("export", folder, home / "fox.zip", "--json")
    assert (result.returncode, json.loads(result.stdout)["error"]["code"]) == (1, "no_page")
